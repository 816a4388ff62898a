package inspect

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"
)

// tree is a decoded JSON object. It is untyped because stored objects can have fields that this package does not know.
type tree = map[string]any

func decodeTree(data []byte) tree {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var object tree
	if decoder.Decode(&object) != nil || object == nil {
		return tree{}
	}
	return object
}

// noisyAnnotations are updated by machine-controller-manager during normal operation, and do not affect any VM.
var noisyAnnotations = []string{
	annotationRevision,
	"deployment.kubernetes.io/revision-history",
	"deployment.kubernetes.io/desired-replicas",
	"deployment.kubernetes.io/max-replicas",
	"deployment.machine.sapcloud.io/prefer-no-schedule",
	"node.machine.sapcloud.io/machine-join-duration",
	"safety.machine.sapcloud.io/unfreeze",
}

const (
	annotationPriority = "machinepriority.machine.sapcloud.io"
	defaultPriority    = "3"
)

// removeNoise removes the fields that depend on which program wrote the object.
func removeNoise(object tree) {
	delete(object, "kind")
	delete(object, "apiVersion")
	metadata, _ := object["metadata"].(tree)
	delete(metadata, "namespace")
	annotations, _ := metadata["annotations"].(tree)
	for _, key := range noisyAnnotations {
		delete(annotations, key)
	}
	if annotations[annotationPriority] == defaultPriority {
		delete(annotations, annotationPriority)
	}
	pruneEmpty(object)
}

// pruneEmpty removes the empty values that a Go encoder may omit, and normalizes durations.
func pruneEmpty(object tree) {
	for key, value := range object {
		empty := false
		switch v := value.(type) {
		case nil:
			empty = true
		case tree:
			if key != "labels" && key != "annotations" && key != "matchLabels" {
				pruneEmpty(v)
			}
			empty = len(v) == 0
		case []any:
			for _, element := range v {
				if child, ok := element.(tree); ok {
					pruneEmpty(child)
				}
			}
			empty = len(v) == 0
		case json.Number:
			empty = v == "0" && (key == keyReplicas || key == "minReadySeconds" || key == "autoPreserveFailedMachineMax")
		case string:
			empty = v == ""
			if strings.HasSuffix(key, "Timeout") {
				if duration, err := time.ParseDuration(v); err == nil {
					object[key] = duration.String()
				}
			}
		}
		if empty {
			delete(object, key)
		}
	}
}
