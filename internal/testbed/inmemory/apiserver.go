package inmemory

import (
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	kerrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

// An apiServer stores one cluster's objects. A stored object is never modified: each
// write stores a new one.
type apiServer struct {
	newUID func() types.UID

	mu      sync.RWMutex
	version int
	tables  map[schema.GroupVersionKind]*table
	// owned has the objects that name an owner, by the owner's UID.
	owned map[types.UID]map[ownedObject]bool
	// changes are those of the write in progress, to be told to the watchers after it.
	changes []func()
}

type ownedObject struct {
	table *table
	key   client.ObjectKey
}

// A watcher gets nil for an object that did not exist before, or does not after.
type watcher func(before, after client.Object)

// A table has the objects of one kind.
type table struct {
	kind     schema.GroupVersionKind
	resource schema.GroupResource
	// spec and status are the numbers of those fields in the Go type, or zero.
	spec, status int

	objects  map[client.ObjectKey]client.Object
	indexes  map[string]*index
	watchers []watcher
}

type index struct {
	values client.IndexerFunc
	keys   map[string]map[client.ObjectKey]bool
}

func newAPIServer(newUID func() types.UID) *apiServer {
	s := &apiServer{newUID: newUID}
	s.erase()
	return s
}

func (s *apiServer) erase() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tables, s.owned = map[schema.GroupVersionKind]*table{}, map[types.UID]map[ownedObject]bool{}
}

// tableOf gives the table for an object or a list.
func (s *apiServer) tableOf(o runtime.Object) *table {
	kind := must(apiutil.GVKForObject(o, scheme()))
	kind.Kind = strings.TrimSuffix(kind.Kind, "List")
	s.mu.Lock()
	defer s.mu.Unlock()
	if t := s.tables[kind]; t != nil {
		return t
	}
	resource, _ := apimeta.UnsafeGuessKindToResource(kind)
	t := &table{
		kind: kind, resource: resource.GroupResource(),
		objects: map[client.ObjectKey]client.Object{}, indexes: map[string]*index{},
	}
	goType := reflect.TypeOf(must(scheme().New(kind))).Elem()
	for i := range goType.NumField() {
		switch name, _, _ := strings.Cut(goType.Field(i).Tag.Get("json"), ","); name {
		case "spec":
			t.spec = i
		case "status":
			t.status = i
		}
	}
	s.tables[kind] = t
	return t
}

// watch calls w for each object of a kind that exists, and then for each change.
func (s *apiServer) watch(kind client.Object, w watcher) {
	t := s.tableOf(kind)
	s.mu.Lock()
	t.watchers = append(t.watchers, w)
	existing := slices.SortedFunc(maps.Values(t.objects), byName)
	s.mu.Unlock()
	for _, o := range existing {
		w(nil, o)
	}
}

func (s *apiServer) endWatches() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tables {
		t.watchers = nil
	}
}

// write runs f under the lock, and then tells the watchers what it changed.
func (s *apiServer) write(f func() (client.Object, error)) (client.Object, error) {
	s.mu.Lock()
	stored, err := f()
	changes := s.changes
	s.changes = nil
	s.mu.Unlock()
	for _, tell := range changes {
		tell()
	}
	return stored, err
}

// put stores an object, or removes it if after is nil. The caller holds mu.
func (s *apiServer) put(t *table, key client.ObjectKey, after client.Object) {
	before := t.objects[key]
	if before != nil {
		delete(t.objects, key)
		s.setIndexed(t, before, false)
	}
	if after != nil {
		s.version++
		after.SetResourceVersion(strconv.Itoa(s.version))
		t.objects[key] = after
		s.setIndexed(t, after, true)
	}
	for _, w := range t.watchers {
		s.changes = append(s.changes, func() { w(before, after) })
	}
	if after == nil {
		// This is the garbage collector's work.
		for dependent := range maps.Clone(s.owned[before.GetUID()]) {
			s.delete(dependent.table, dependent.key)
		}
	}
}

func (s *apiServer) setIndexed(t *table, o client.Object, present bool) {
	key := client.ObjectKeyFromObject(o)
	for _, x := range t.indexes {
		for _, value := range x.values(o) {
			setMember(x.keys, value, key, present)
		}
	}
	for _, owner := range o.GetOwnerReferences() {
		setMember(s.owned, owner.UID, ownedObject{t, key}, present)
	}
}

func setMember[K, M comparable](sets map[K]map[M]bool, set K, member M, present bool) {
	switch {
	case !present:
		if delete(sets[set], member); len(sets[set]) == 0 {
			delete(sets, set)
		}
	case sets[set] == nil:
		sets[set] = map[M]bool{member: true}
	default:
		sets[set][member] = true
	}
}

// admit gives a copy of an object with its kind and its defaults.
func (t *table) admit(o client.Object) client.Object {
	o = deepCopy(o)
	o.GetObjectKind().SetGroupVersionKind(t.kind)
	if fill := defaulters()[t.kind.Kind]; fill != nil {
		fill(reflect.ValueOf(o))
	}
	if secret, ok := o.(*corev1.Secret); ok && len(secret.StringData) > 0 {
		if secret.Data == nil {
			secret.Data = map[string][]byte{}
		}
		for key, value := range secret.StringData {
			secret.Data[key] = []byte(value)
		}
		secret.StringData = nil
	}
	return o
}

// now has whole seconds, as Kubernetes stores them.
func now() metav1.Time { return metav1.NewTime(time.Now().Truncate(time.Second)) }

func (s *apiServer) create(t *table, o client.Object) (client.Object, error) {
	key := client.ObjectKeyFromObject(o)
	if t.objects[key] != nil {
		return nil, kerrors.NewAlreadyExists(t.resource, key.Name)
	}
	o = t.admit(o)
	if t.status != 0 {
		field(o, t.status).SetZero()
	}
	o.SetUID(s.newUID())
	o.SetGeneration(1)
	o.SetCreationTimestamp(now())
	o.SetDeletionTimestamp(nil)
	s.put(t, key, o)
	return o, nil
}

// current gives the stored object that an update is based on.
func (t *table) current(o client.Object) (client.Object, error) {
	old := t.objects[client.ObjectKeyFromObject(o)]
	switch {
	case old == nil:
		return nil, kerrors.NewNotFound(t.resource, o.GetName())
	case o.GetResourceVersion() != "" && o.GetResourceVersion() != old.GetResourceVersion(),
		o.GetUID() != "" && o.GetUID() != old.GetUID():
		return nil, kerrors.NewConflict(t.resource, o.GetName(), errors.New("the object has been modified"))
	}
	return old, nil
}

func (s *apiServer) update(t *table, o client.Object) (client.Object, error) {
	old, err := t.current(o)
	if err != nil {
		return nil, err
	}
	o = t.admit(o)
	if t.status != 0 {
		field(o, t.status).Set(field(old, t.status))
	}
	o.SetUID(old.GetUID())
	o.SetResourceVersion(old.GetResourceVersion())
	o.SetGeneration(old.GetGeneration())
	o.SetCreationTimestamp(old.GetCreationTimestamp())
	o.SetDeletionTimestamp(old.GetDeletionTimestamp())
	if t.spec != 0 && !sameField(o, old, t.spec) {
		o.SetGeneration(old.GetGeneration() + 1)
	} else if equality.Semantic.DeepEqual(o, old) {
		return old, nil
	}
	if key := client.ObjectKeyFromObject(o); o.GetDeletionTimestamp() != nil && len(o.GetFinalizers()) == 0 {
		s.put(t, key, nil)
	} else {
		s.put(t, key, o)
	}
	return o, nil
}

func (s *apiServer) updateStatus(t *table, o client.Object) (client.Object, error) {
	old, err := t.current(o)
	if err != nil || sameField(o, old, t.status) {
		return old, err
	}
	next := shallowCopy(old)
	field(next, t.status).Set(field(deepCopy(o), t.status))
	s.put(t, client.ObjectKeyFromObject(o), next)
	return next, nil
}

// delete removes an object, or marks it for deletion if it has finalizers.
func (s *apiServer) delete(t *table, key client.ObjectKey) {
	switch old := t.objects[key]; {
	case old == nil || old.GetDeletionTimestamp() != nil:
	case len(old.GetFinalizers()) == 0:
		s.put(t, key, nil)
	default:
		next := shallowCopy(old)
		next.SetDeletionTimestamp(new(now()))
		next.SetGeneration(old.GetGeneration() + 1)
		s.put(t, key, next)
	}
}

func field(o client.Object, i int) reflect.Value { return reflect.ValueOf(o).Elem().Field(i) }

// sameField treats empty and nil alike, as JSON mostly does.
func sameField(a, b client.Object, i int) bool {
	return equality.Semantic.DeepEqual(field(a, i).Addr().Interface(), field(b, i).Addr().Interface())
}

func deepCopy(o client.Object) client.Object {
	c, _ := o.DeepCopyObject().(client.Object)
	return c
}

func empty(like client.Object) client.Object {
	o, _ := reflect.New(reflect.TypeOf(like).Elem()).Interface().(client.Object)
	return o
}

func shallowCopy(o client.Object) client.Object {
	c := empty(o)
	assign(c, o)
	return c
}

func assign(to, from client.Object) { reflect.ValueOf(to).Elem().Set(reflect.ValueOf(from).Elem()) }
