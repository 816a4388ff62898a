package cli_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"
	extensionsv1alpha1 "github.com/gardener/gardener/pkg/apis/extensions/v1alpha1"
	operationsv1alpha1 "github.com/gardener/gardener/pkg/apis/operations/v1alpha1"
	machinev1alpha1 "github.com/gardener/machine-controller-manager/pkg/apis/machine/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	k8sruntime "k8s.io/apimachinery/pkg/runtime"

	"github.com/machinestate/machinestate/pkg/inspect"
	"github.com/machinestate/machinestate/test/fixture"
)

// keptFields are the names and IDs that a dump holds as they are. docs/formats.md lists them for users.
var keptFields = regexp.MustCompile(`^(` + strings.Join([]string{
	`Shoot\.(metadata\.uid|status\.clusterIdentity|spec\.(region|provider\.type|controlPlane\.zones|seedSelector\.providerTypes))`,
	`Shoot\.spec\.provider\.workers\.(name|zones|machine\.type|machine\.image\.name|volume\.type|dataVolumes\.type)`,
	`Worker\.spec\.pools\.(name|zones|machineType|machineImage\.name|volume\.type|dataVolumes\.type)`,
	`Worker\.status\.machineDeployments\.name`,
	`Seed\.spec\.provider\.(type|zones)`,
	`CloudProfile\.spec\.seedSelector\.providerTypes`,
	`Machine(Set|Deployment)?\.(metadata\.(name|generateName|ownerReferences\.name)|spec\.(template\.spec\.)?(providerID|class\.name))`,
	`MachineSet\.spec\.machineClass\.name`,
	`Node\.spec\.providerID`,
}, "|") + `)$`)

// markedKeys are labels and annotations that the plugin reads, other than those that hold a name.
var markedKeys = []string{
	corev1.LastAppliedConfigAnnotation, inspect.KeyRepair, inspect.AnnotationComplete, inspect.AnnotationOverride,
	"gardener.cloud/operation", "gardener.cloud/timestamp", "shoot.gardener.cloud/ignore", "migration.gardener.cloud/live-migrate",
	"shoot.gardener.cloud/emergency-stop-reconciliations", "worker.gardener.cloud/cri-name", "networking.gardener.cloud/node-local-dns-enabled",
	"machine-template-hash", "freeze", "machinepriority.machine.sapcloud.io", "machine.sapcloud.io/marked-for-deletion-time",
	"machine.sapcloud.io/last-deployment-replica-change-by-scaler-time", "node.machine.sapcloud.io/trigger-deletion-by-mcm",
	"node.machine.sapcloud.io/preserve", "node.machine.sapcloud.io/last-applied-node-preserve-value", "deployment.kubernetes.io/revision",
	"deployment.kubernetes.io/revision-history", "deployment.kubernetes.io/desired-replicas", "deployment.kubernetes.io/max-replicas",
	"deployment.machine.sapcloud.io/prefer-no-schedule", "node.machine.sapcloud.io/machine-join-duration", "safety.machine.sapcloud.io/unfreeze",
	"node.machine.sapcloud.io/not-managed-by-mcm", "node.machine.sapcloud.io/last-applied-anno-labels-taints",
}

type tree = map[string]any

// canaries hands out a canary for each field, so that a leak names its field.
type canaries struct{ fields []string }

func (c *canaries) new(field string) string {
	c.fields = append(c.fields, field)
	return fmt.Sprintf("canary%dx", len(c.fields)-1)
}

func decodeTree(data []byte) (value any) {
	if err := json.Unmarshal(data, &value); err != nil {
		panic(err)
	}
	return value
}

// filled returns the object with a canary in every text and in every key of a map, and with an unknown field in every struct.
// Over that it lays the base, whose items in a list come before the one that is only filled.
func filled[T any](c *canaries, kind string, base []byte) json.RawMessage {
	object := fixture.Filled[T]()
	c.markTexts(reflect.ValueOf(object))
	return fixture.JSON(overlay(c.plant(kind, decodeTree(fixture.JSON(object))), decodeTree(base)))
}

// markTexts sets texts of every type to "filled", also as keys, and puts a canary into each list of bytes.
func (c *canaries) markTexts(value reflect.Value) {
	switch value.Kind() {
	case reflect.String:
		value.SetString("filled")
	case reflect.Pointer:
		c.markTexts(value.Elem())
	case reflect.Struct:
		if raw, isRaw := value.Addr().Interface().(*k8sruntime.RawExtension); isRaw {
			raw.Raw = []byte(`{"filled":"filled"}`)
		}
		for field, member := range value.Fields() {
			if field.IsExported() && field.Name != "Raw" && field.Name != "Format" {
				c.markTexts(member)
			}
		}
	case reflect.Slice:
		if value.Type().Elem().Kind() == reflect.Uint8 {
			value.SetBytes([]byte(c.new("bytes")))
		} else {
			c.markTexts(value.Index(0))
		}
	case reflect.Map:
		item := reflect.New(value.Type().Elem()).Elem()
		item.Set(value.MapIndex(value.MapKeys()[0]))
		c.markTexts(item)
		value.Clear()
		value.SetMapIndex(reflect.ValueOf("filled").Convert(value.Type().Key()), item)
	default:
	}
}

func (c *canaries) plant(path string, value any) any {
	switch value := value.(type) {
	case string:
		if value == "filled" {
			return c.new(path)
		}
	case []any:
		return []any{c.plant(path, value[0])}
	case tree:
		planted := tree{}
		for key, member := range value {
			if key == "filled" {
				planted[c.new(path+" (key)")] = c.plant(path, member)
			} else {
				planted[key] = c.plant(path+"."+key, member)
			}
		}
		switch _, isMap := value["filled"]; {
		case strings.HasSuffix(path, ".labels"), strings.HasSuffix(path, ".annotations"), strings.HasSuffix(path, ".matchLabels"):
			for _, key := range markedKeys {
				planted[key] = c.new(path + "[" + key + "]")
			}
		case !isMap:
			planted[c.new(path+" (unknown key)")] = c.new(path + " (unknown value)")
		}
		return planted
	}
	return value
}

func overlay(under, over any) any {
	switch over := over.(type) {
	case nil:
		return under
	case tree:
		merged := tree{}
		if under, isTree := under.(tree); isTree {
			maps.Copy(merged, under)
		}
		for key, value := range over {
			merged[key] = overlay(merged[key], value)
		}
		return merged
	case []any:
		items, isList := under.([]any)
		if !isList {
			return over
		}
		var merged []any
		for _, item := range over {
			merged = append(merged, overlay(items[0], item))
		}
		return append(merged, items[0])
	default:
		return over
	}
}

var (
	anyCanary = regexp.MustCompile(`(?i)canary(\d+)x`)
	base64Run = regexp.MustCompile(`[A-Za-z0-9+/]{12,}`)
)

// leaked returns the fields whose canary is in the text, also within base64 and gzip.
func (c *canaries) leaked(text []byte) (fields []string) {
	for _, match := range anyCanary.FindAllSubmatch(text, -1) {
		i, _ := strconv.Atoi(string(match[1]))
		fields = append(fields, c.fields[i])
	}
	for _, run := range base64Run.FindAll(text, -1) {
		decoded, _ := base64.RawStdEncoding.AppendDecode(nil, run)
		if stream, err := gzip.NewReader(bytes.NewReader(decoded)); err == nil {
			decoded, _ = io.ReadAll(stream)
		}
		fields = append(fields, c.leaked(decoded)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(fields)))
}

// filledState has a filled set and Machine, and canaries in the unknown fields around them.
func filledState(c *canaries) []byte {
	unknown := func(place string) string { return fmt.Sprintf("%q:%q", c.new(place+" (key)"), c.new(place+" (value)")) }
	return fmt.Appendf(nil, `{%s,"machineDeployments":{"saved":{%s,"replicas":1,"machineSets":[%s],"machines":[%s]}}}`, unknown("state"), unknown("entry"),
		filled[machinev1alpha1.MachineSet](c, "MachineSet", []byte("{}")), filled[machinev1alpha1.Machine](c, "Machine", []byte("{}")))
}

// linksOnly reduces an object to what ties it to its shoot, so that every other field keeps its canary.
func linksOnly(object []byte) []byte {
	all, _ := decodeTree(object).(tree)
	pick := func(value any, keys ...string) tree {
		picked, _ := value.(tree)
		maps.DeleteFunc(picked, func(key string, _ any) bool { return !slices.Contains(keys, key) })
		return picked
	}
	return fixture.JSON(tree{
		"apiVersion": all["apiVersion"], "kind": all["kind"], "metadata": pick(all["metadata"], "namespace", "name"),
		"spec": pick(all["spec"], "seedName", "shoot", "seed", "shootRef"), "status": pick(all["status"], "seedName", "technicalID", "clusterIdentity"),
		"involvedObject": all["involvedObject"], "data": all["data"],
	})
}

func TestDumpHoldsNoCanaryButInNames(t *testing.T) {
	t.Parallel()
	states := map[string]func(*canaries) []byte{
		"compressed": func(c *canaries) []byte { return fixture.Compress(filledState(c)) },
		"plain":      filledState,
		"foreign":    func(c *canaries) []byte { return fmt.Appendf(nil, `{%q:%q}`, c.new("foreign (key)"), c.new("foreign")) },
		"unreadable": func(c *canaries) []byte {
			return fixture.Compress(fmt.Appendf(nil, `{"machineDeployments":{%q:{"replicas":%q}}}`, c.new("unreadable (key)"), c.new("unreadable")))
		},
	}
	for format, state := range states {
		for variant, reduce := range map[string]func([]byte) []byte{"whole": bytes.Clone, "links only": linksOnly} {
			t.Run(format+"/"+variant, func(t *testing.T) {
				t.Parallel()
				c := &canaries{}
				s := filledLandscape(t, c, state(c), reduce)
				for _, output := range []string{"yaml", "json"} {
					_, text, stderr := s.dump(0, "shop -n garden-dev --nodes --to seed-b -o "+output)
					leaked := c.leaked([]byte(text))
					if others := slices.DeleteFunc(slices.Clone(leaked), keptFields.MatchString); len(others) > 0 {
						t.Errorf("the dump holds these fields:\n%s", strings.Join(others, "\n"))
					}
					// Each part has been read, so its canaries had their chance.
					for _, part := range []string{"machineState", "workerEntry", "pools", "controller", "persisted", "bastions", "safetyCopy", "all\"?: true",
						"Shoot/shop", "Machine/redacted-", "seedProviders", "format\"?: \"?" + format} {
						expectMatch(t, text+stderr, part)
					}
					if !slices.Contains(leaked, "Machine.spec.providerID") && !slices.Contains(leaked, "MachineSet.spec.machineClass.name") {
						t.Errorf("no kept name was found among %q", leaked)
					}
				}
			})
		}
	}
}

// filledLandscape has a filled object of every kind that a dump reads, and the state in every place for one.
func filledLandscape(t *testing.T, c *canaries, state []byte, reduce func([]byte) []byte) *dumpSession {
	w := fixture.New().JoinNodes().Migrate().Save()
	s := newDumpSession(t, w)
	object := func(apiVersion, kind, namespace, name, more string) []byte {
		return reduce(fmt.Appendf(nil, `{"apiVersion":%q,"kind":%q,"metadata":{"namespace":%q,"name":%q}%s}`, apiVersion, kind, namespace, name, more))
	}
	patched := func(object []byte, patch string, args ...any) []byte {
		return fixture.JSON(overlay(decodeTree(object), decodeTree(fmt.Appendf(nil, patch, args...))))
	}
	const core = "core.gardener.cloud/v1beta1"

	shoot := patched(filled[gardencorev1beta1.Shoot](c, "Shoot", reduce(fixture.JSON(w.Shoot))),
		`{"spec":{"cloudProfile":{"name":"cloud"},"hibernation":{"enabled":false}},"metadata":{"uid":%q}}`, w.Shoot.UID)
	// With that field, the shoot would be self-hosted.
	shoot = regexp.MustCompile(`"controlPlane":\{"backup"`).ReplaceAll(shoot, []byte(`"notControlPlane":{"backup"`))
	s.Garden.Put(shoot)
	var seeds []json.RawMessage
	for _, seed := range w.Seeds {
		seeds = append(seeds, patched(filled[gardencorev1beta1.Seed](c, "Seed", reduce(fixture.JSON(seed))), `{"metadata":{"namespace":""}}`))
		s.Garden.Put(seeds[len(seeds)-1])
	}
	s.Garden.Put(withStates(patched(filled[gardencorev1beta1.ShootState](c, "ShootState", reduce(fixture.JSON(w.ShootState))),
		`{"spec":{"gardener":[{"name":"machine-state","type":"machine-state"}],"extensions":[{"kind":"Worker","name":"shop"}]}}`), state))
	s.Garden.Put(filled[gardencorev1beta1.CloudProfile](c, "CloudProfile", object(core, "CloudProfile", "", "cloud", "")))
	s.Garden.Put(filled[operationsv1alpha1.Bastion](c, "Bastion", object("operations.gardener.cloud/v1alpha1", "Bastion", "garden-dev", "b", `,"spec":{"shootRef":{"name":"shop"}}`)))
	s.Garden.Put(filled[corev1.Event](c, "Event", object("v1", "Event", "garden-dev", "e", `,"involvedObject":{"kind":"Shoot","name":"shop"}`)))
	keepSafetyCopy(s, w.SetSaved(fixture.Compress(filledState(c))).Snapshot())

	namespace := w.Namespace()
	s.Source.Put(patched(filled[extensionsv1alpha1.Cluster](c, "Cluster", reduce(fixture.JSON(w.Cluster()))), `{"metadata":{"namespace":""},"spec":{"shoot":%s,"seed":%s}}`, shoot, seeds[0]))
	worker, _ := decodeTree(filled[extensionsv1alpha1.Worker](c, "Worker", reduce(fixture.JSON(w.Worker)))).(tree)
	worker["status"].(tree)["state"] = json.RawMessage(state)
	delete(worker["metadata"].(tree), "deletionTimestamp")
	worker["status"].(tree)["resources"] = []tree{{"name": c.new("reference"), "resourceRef": tree{"apiVersion": "v1", "kind": "Secret", "name": c.new("referenced Secret")}}}
	s.Source.Put(fixture.JSON(worker))
	s.Source.Put(filled[appsv1.Deployment](c, "Deployment", reduce(fixture.JSON(fixture.New().Controller))))
	s.Source.Put(filled[machinev1alpha1.MachineDeployment](c, "MachineDeployment", reduce(fixture.JSON(w.Deployments[0]))))
	s.Source.Put(filled[machinev1alpha1.MachineSet](c, "MachineSet", reduce(fixture.JSON(w.Sets[0]))))
	s.Source.Put(filled[machinev1alpha1.Machine](c, "Machine", reduce(fixture.JSON(w.Machines[0]))))
	s.Source.Put(patched(filled[corev1.Secret](c, "Secret", object("v1", "Secret", namespace, c.new("Secret.name"), "")), `{"metadata":{"labels":{"persist":"true"}}}`))
	s.Source.Put(filled[corev1.Event](c, "Event", object("v1", "Event", namespace, "e", `,"involvedObject":{"kind":"Machine"}`)))

	node, _ := decodeTree(patched(filled[corev1.Node](c, "Node", reduce(fixture.JSON(w.Nodes[0]))), `{"metadata":{"namespace":"","labels":{"worker.gardener.cloud/pool":"web"}}}`)).(tree)
	delete(node["metadata"].(tree), "deletionTimestamp")
	s.shoot.Put(fixture.JSON(node))
	return s
}

// withStates puts the state into the first entry of each of a ShootState's lists.
func withStates(shootState, state []byte) []byte {
	object, _ := decodeTree(shootState).(tree)
	spec, _ := object["spec"].(tree)
	spec["gardener"].([]any)[0].(tree)["data"] = json.RawMessage(state)
	entry, _ := spec["extensions"].([]any)[0].(tree)
	entry["state"] = json.RawMessage(state)
	delete(entry, "purpose")
	return fixture.JSON(object)
}

func TestCanariesAreFoundWithinCompressedState(t *testing.T) {
	c := &canaries{}
	if leaked := c.leaked(fixture.Compress([]byte(c.new("field")))); !slices.Equal(leaked, []string{"field"}) {
		t.Errorf("found %q", leaked)
	}
}
