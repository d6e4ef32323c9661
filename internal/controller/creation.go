package controller

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/crossplane/crossplane-runtime/v2/pkg/event"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// creationEvents reports a first write as a creation, although it goes through Update.
type creationEvents struct {
	event.Recorder
	memoryOf func(types.NamespacedName) *memory
}

// Event implements event.Recorder.
func (r creationEvents) Event(obj runtime.Object, e event.Event) {
	if o, ok := obj.(client.Object); ok && e.Reason == "UpdatedExternalResource" &&
		r.memoryOf(client.ObjectKeyFromObject(o)).creating {
		e.Reason, e.Message = "CreatedExternalResource", "Successfully requested creation of external resource"
	}
	r.Recorder.Event(obj, e)
}

// WithAnnotations implements event.Recorder.
func (r creationEvents) WithAnnotations(keysAndValues ...string) event.Recorder {
	return creationEvents{r.Recorder.WithAnnotations(keysAndValues...), r.memoryOf}
}

// A creationRecorder saves the outcome of Create, and nothing else. Crossplane's
// own writes back every annotation as it was before Create, which undoes a
// change of the external name that a user makes in the meantime.
type creationRecorder struct{ kube client.Writer }

// UpdateCriticalAnnotations implements managed.CriticalAnnotationUpdater.
func (r creationRecorder) UpdateCriticalAnnotations(ctx context.Context, o client.Object) error {
	var patch struct {
		Metadata struct {
			// UID makes the patch fail on another object of this name.
			UID         types.UID         `json:"uid"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	patch.Metadata.UID, patch.Metadata.Annotations = o.GetUID(), map[string]string{}
	for _, key := range []string{meta.AnnotationKeyExternalCreateSucceeded, meta.AnnotationKeyExternalCreateFailed} {
		if value, ok := o.GetAnnotations()[key]; ok {
			patch.Metadata.Annotations[key] = value
		}
	}
	body, err := json.Marshal(patch)
	if err == nil {
		err = r.kube.Patch(ctx, o, client.RawPatch(types.MergePatchType, body))
	}
	if err != nil {
		return fmt.Errorf("cannot record the outcome of the first write: %w", err)
	}
	return nil
}
