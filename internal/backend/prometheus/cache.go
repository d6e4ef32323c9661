package prometheus

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/provider-slo/provider-slo/internal/rules"
)

// A cache has the namespace's objects for as long as a watch keeps them current. When the watch
// ends, the next listing asks the API server again, and so finds out about an outage, a lost
// permission or a missing kind. Its objects are never modified.
type cache struct {
	client *client
	// listing lets one caller at a time start a watch.
	listing sync.Mutex

	mu sync.Mutex
	// life and notify are set by Watch.
	life   context.Context
	notify func(rules.Address)
	// objects is nil while there is no watch.
	objects map[string]*object
	// ahead has, by name, the resourceVersion of each object as it was last read without the watch.
	ahead map[string]string
}

func newCache(c *client) *cache { return &cache{client: c, ahead: map[string]string{}} }

// Watch implements backend.Watcher. The watch begins with the next listing.
func (c *cache) Watch(ctx context.Context, changed func(rules.Address)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.life, c.notify = ctx, changed
}

// fresh reads an object from the API server.
func (c *cache) fresh(ctx context.Context, name string) (*object, error) {
	o, err := c.client.get(ctx, name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead[name] = o.Metadata.ResourceVersion
	return o, nil
}

// changed notes that a write with this outcome may have changed an object.
func (c *cache) changed(o *object, outcome error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.ahead[o.Metadata.Name] = "unknown"
	return outcome
}

// all gives every object. None is older than this process has already seen or made it.
func (c *cache) all(ctx context.Context) ([]*object, error) {
	c.listing.Lock()
	defer c.listing.Unlock()
	c.mu.Lock()
	objects := maps.Clone(c.objects)
	maps.DeleteFunc(c.ahead, func(name, version string) bool {
		o := objects[name]
		return o == nil && version == "" || o != nil && o.Metadata.ResourceVersion == version
	})
	doubtful := slices.Collect(maps.Keys(c.ahead))
	c.mu.Unlock()
	if objects == nil {
		return c.list(ctx)
	}
	for _, name := range doubtful {
		o, err := c.fresh(ctx, name)
		if err != nil {
			return nil, err
		}
		if objects[name] = o; !o.exists() {
			delete(objects, name)
		}
	}
	return slices.Collect(maps.Values(objects)), nil
}

// list asks the API server, and starts a watch if one is wanted.
func (c *cache) list(ctx context.Context) ([]*object, error) {
	l, err := c.client.list(ctx)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.life != nil {
		c.objects = make(map[string]*object, len(l.Items))
		for _, o := range l.Items {
			c.objects[o.Metadata.Name] = o
		}
		go c.follow(c.life, l.Metadata.ResourceVersion)
	}
	return l.Items, nil
}

func (c *cache) follow(ctx context.Context, version string) {
	c.client.watch(ctx, version, func(o *object) {
		c.mu.Lock()
		before, notify := c.objects[o.Metadata.Name], c.notify
		if c.objects[o.Metadata.Name] = o; !o.exists() {
			delete(c.objects, o.Metadata.Name)
		}
		c.mu.Unlock()
		for _, a := range differing(before.versions(), o.versions()) {
			notify(a)
		}
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.objects = nil
}

// differing lists the addresses whose values differ, or that only one of the maps has.
func differing(before, after map[rules.Address]string) (out []rules.Address) {
	for a, version := range after {
		if was, ok := before[a]; !ok || was != version {
			out = append(out, a)
		}
	}
	for a := range before {
		if _, ok := after[a]; !ok {
			out = append(out, a)
		}
	}
	return out
}
