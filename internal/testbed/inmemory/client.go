package inmemory

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	jsonpatch "github.com/evanphx/json-patch/v5"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A kubeClient has the methods of a Kubernetes client and cache that the provider and
// kubectl-slo use. Any other panics.
type kubeClient struct {
	client.Client
	api *apiServer
	// intercept is nil in a test's own client.
	intercept   *atomic.Pointer[KubeInterceptor]
	cachedReads bool
}

func (c *kubeClient) before(ctx context.Context, verb string, o runtime.Object) error {
	if c.cachedReads && (verb == "get" || verb == "list") {
		return nil
	}
	if err := ctx.Err(); err != nil || c.intercept == nil {
		return err
	}
	if f := c.intercept.Load(); f != nil && *f != nil {
		return (*f)(verb, o)
	}
	return nil
}

func (*kubeClient) Scheme() *runtime.Scheme { return scheme() }

func (c *kubeClient) Get(ctx context.Context, key client.ObjectKey, o client.Object, _ ...client.GetOption) error {
	if err := c.before(ctx, "get", o); err != nil {
		return err
	}
	if crd, ok := o.(*extv1.CustomResourceDefinition); ok {
		// Every kind is activated.
		crd.Status.Conditions = []extv1.CustomResourceDefinitionCondition{
			{Type: extv1.Established, Status: extv1.ConditionTrue},
		}
		return nil
	}
	t := c.api.tableOf(o)
	c.api.mu.RLock()
	stored := t.objects[key]
	c.api.mu.RUnlock()
	if stored == nil {
		return kerrors.NewNotFound(t.resource, key.Name)
	}
	if partial, ok := o.(*metav1.PartialObjectMetadata); ok {
		partial.ObjectMeta = apimeta.AsPartialObjectMetadata(deepCopy(stored)).ObjectMeta
	} else {
		assign(o, deepCopy(stored))
	}
	return nil
}

func (c *kubeClient) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if err := c.before(ctx, "list", list); err != nil {
		return err
	}
	o, t := new(client.ListOptions).ApplyOptions(opts), c.api.tableOf(list)
	var found []client.Object
	c.api.mu.RLock()
	keys := maps.Keys(t.objects)
	if o.FieldSelector != nil {
		want := o.FieldSelector.Requirements()[0]
		keys = maps.Keys(t.indexes[want.Field].keys[want.Value])
	}
	for key := range keys {
		stored := t.objects[key]
		if (o.Namespace == "" || o.Namespace == key.Namespace) &&
			(o.LabelSelector == nil || o.LabelSelector.Matches(labels.Set(stored.GetLabels()))) {
			found = append(found, stored)
		}
	}
	c.api.mu.RUnlock()

	slices.SortFunc(found, byName)
	items := make([]runtime.Object, len(found))
	for i, stored := range found {
		if items[i] = stored; o.UnsafeDisableDeepCopy == nil || !*o.UnsafeDisableDeepCopy {
			items[i] = stored.DeepCopyObject()
		}
	}
	return apimeta.SetList(list, items)
}

func byName(a, b client.Object) int {
	return cmp.Or(cmp.Compare(a.GetNamespace(), b.GetNamespace()), cmp.Compare(a.GetName(), b.GetName()))
}

// IndexField implements client.FieldIndexer.
func (c *kubeClient) IndexField(_ context.Context, kind client.Object, name string, values client.IndexerFunc) error {
	t := c.api.tableOf(kind)
	c.api.mu.Lock()
	defer c.api.mu.Unlock()
	t.indexes[name] = &index{values: values, keys: map[string]map[client.ObjectKey]bool{}}
	for _, o := range t.objects {
		c.api.setIndexed(t, o, true)
	}
	return nil
}

// write makes one write, and replaces o with the result, if there is one.
func (c *kubeClient) write(
	ctx context.Context, verb string, o client.Object, f func(*table, client.Object) (client.Object, error),
) error {
	if err := c.before(ctx, verb, o); err != nil {
		return err
	}
	t := c.api.tableOf(o)
	stored, err := c.api.write(func() (client.Object, error) { return f(t, o) })
	if err == nil && stored != nil {
		assign(o, deepCopy(stored))
	}
	return err
}

func (c *kubeClient) Create(ctx context.Context, o client.Object, _ ...client.CreateOption) error {
	return c.write(ctx, "create", o, c.api.create)
}

func (c *kubeClient) Update(ctx context.Context, o client.Object, _ ...client.UpdateOption) error {
	return c.write(ctx, "update", o, c.api.update)
}

func (c *kubeClient) Delete(ctx context.Context, o client.Object, _ ...client.DeleteOption) error {
	return c.write(ctx, "delete", o, func(t *table, o client.Object) (client.Object, error) {
		key := client.ObjectKeyFromObject(o)
		if t.objects[key] == nil {
			return nil, kerrors.NewNotFound(t.resource, key.Name)
		}
		c.api.delete(t, key)
		return nil, nil
	})
}

// Patch takes only merge patches. It is the one method that uses JSON.
func (c *kubeClient) Patch(ctx context.Context, o client.Object, p client.Patch, _ ...client.PatchOption) error {
	if p.Type() != types.MergePatchType {
		return fmt.Errorf("a patch of type %s is not supported", p.Type())
	}
	patch, err := p.Data(o)
	if err != nil {
		return err
	}
	return c.write(ctx, "patch", o, func(t *table, o client.Object) (client.Object, error) {
		old, next := t.objects[client.ObjectKeyFromObject(o)], empty(o)
		if old == nil {
			return nil, kerrors.NewNotFound(t.resource, o.GetName())
		}
		merged, err := jsonpatch.MergePatch(must(json.Marshal(old)), patch)
		if err == nil {
			err = json.Unmarshal(merged, next)
		}
		if err != nil {
			return nil, err
		}
		return c.api.update(t, next)
	})
}

func (c *kubeClient) Status() client.SubResourceWriter { return statusWriter{kube: c} }

type statusWriter struct {
	client.SubResourceWriter
	kube *kubeClient
}

func (w statusWriter) Update(ctx context.Context, o client.Object, _ ...client.SubResourceUpdateOption) error {
	return w.kube.write(ctx, "status", o, w.kube.api.updateStatus)
}
