package inspect

import (
	"slices"
	"strings"

	gardencorev1beta1 "github.com/gardener/gardener/pkg/apis/core/v1beta1"

	"github.com/machinestate/machinestate/internal/text/words"
)

// The parts of other programs' errors that a verdict depends on.
const (
	phraseDuplicate     = "already contains state of Worker"
	phraseSaveDenied    = "denied the request: [incomplete-state]"
	phraseScaleUpFailed = "failed to scale up machine-controller-manager"
)

// DecidingPhrases lists every phrase that this package looks for in an error. A dump keeps nothing else of one.
func DecidingPhrases() []string {
	return []string{phraseDuplicate, phraseSaveDenied, phraseScaleUpFailed}
}

// ShootErrors returns the errors that gardenlet has recorded, without anything that looks like a secret.
func (s *Snapshot) ShootErrors() []string {
	if s.Shoot == nil {
		return nil
	}
	descriptions := words.Map(s.Shoot.Status.LastErrors, func(e gardencorev1beta1.LastError) string { return e.Description })
	return safeErrors(s.Shoot.Status.LastOperation, descriptions...)
}

// WorkerErrors is ShootErrors for the provider extension.
func (s *Snapshot) WorkerErrors() []string {
	if s.Worker == nil {
		return nil
	}
	return safeErrors(s.Worker.LastOperation, s.Worker.LastError)
}

// safeErrors takes the description of a failed operation if no error has one.
func safeErrors(op *gardencorev1beta1.LastOperation, texts ...string) []string {
	hasFailed := op != nil && (op.State == gardencorev1beta1.LastOperationStateError ||
		op.State == gardencorev1beta1.LastOperationStateFailed)
	if hasFailed && strings.Join(texts, "") == "" {
		texts = []string{op.Description}
	}
	return words.Map(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), words.ErrorText)
}
