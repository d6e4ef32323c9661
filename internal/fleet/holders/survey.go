// Package holders lists who holds what in the backends.
package holders

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/provider-slo/provider-slo/internal/backend"
	"github.com/provider-slo/provider-slo/internal/connect"
	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/routing"
	"github.com/provider-slo/provider-slo/internal/rules"
	"github.com/provider-slo/provider-slo/internal/store"
)

// A DocumentRef is one document in one backend: a rule group, or a tree.
type DocumentRef struct {
	Backend   string `json:"backend"`
	Namespace string `json:"namespace,omitempty"`
	Group     string `json:"group,omitempty"`
}

// Within names the document inside its backend.
func (p DocumentRef) Within() string {
	if p.Group == "" {
		return "routing"
	}
	return p.Namespace + "/" + p.Group
}

// Marked is a share without its content.
type Marked struct {
	Key  ownership.Key
	Mark ownership.Mark
}

// MarksOf drops the content of shares.
func MarksOf[B ownership.Body[B]](shares []ownership.Share[B]) []Marked {
	out := make([]Marked, len(shares))
	for i, s := range shares {
		out[i] = Marked{s.Key, s.Mark}
	}
	return out
}

// A Document is a group or a tree, as it was read.
type Document struct {
	DocumentRef
	Shares []Marked
	// Either Rules, Address and Group are set, or Tree and Routes.
	Rules   *store.Rules
	Address rules.Address
	Group   rules.Document
	Tree    *store.Tree
	Routes  routing.Document
}

// A Survey is every document in some backends.
type Survey struct {
	Documents []Document
	// Unreadable has an error for each group that exists and could not be read.
	Unreadable []error
}

// Read reads every backend of the configs once. With an error, it still gives the
// documents that it could read.
func Read(ctx context.Context, c *connect.Cluster, configs []connect.Config, progress func(string)) (Survey, error) {
	// Of two configs for one backend, the one with a lock must open it.
	configs = slices.Concat(
		slices.DeleteFunc(slices.Clone(configs), func(c connect.Config) bool { return c.Spec.Lock == nil }),
		slices.DeleteFunc(slices.Clone(configs), func(c connect.Config) bool { return c.Spec.Lock != nil }),
	)
	var s Survey
	var errs []error
	done := map[backend.Identity]bool{}
	for _, cfg := range configs {
		progress("Reading the backends of " + cfg.Name)
		if id := cfg.Identity(""); id.URL != "" && !done[id] {
			tenant, err := c.Rules(ctx, cfg)
			if done[id] = err == nil; done[id] {
				err = s.addGroups(ctx, tenant)
			}
			errs = append(errs, err)
		}
		for _, b := range cfg.Backends() {
			if id := cfg.Identity(b); !done[id] {
				tree, err := c.Tree(ctx, cfg, b)
				if done[id] = err == nil; done[id] {
					err = s.addTree(ctx, tree)
				}
				errs = append(errs, err)
			}
		}
	}
	return s, errors.Join(errs...)
}

func (s *Survey) addGroups(ctx context.Context, tenant *store.Rules) error {
	all, err := tenant.All(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", tenant.Identity(), err)
	}
	for _, a := range rules.SortedAddresses(all.Unreadable) {
		s.Unreadable = append(s.Unreadable, fmt.Errorf("%s: %w", tenant.Identity(), all.Unreadable[a]))
	}
	for _, a := range rules.SortedAddresses(all.Documents) {
		doc := rules.Read(all.Documents[a])
		s.Documents = append(s.Documents, Document{
			DocumentRef: DocumentRef{tenant.Identity().String(), a.Namespace, a.Group}, Shares: MarksOf(doc.Shares()),
			Rules: tenant, Address: a, Group: doc,
		})
	}
	return nil
}

func (s *Survey) addTree(ctx context.Context, tree *store.Tree) error {
	config, err := tree.Whole(ctx)
	if err != nil {
		return fmt.Errorf("%s: %w", tree.Identity(), err)
	}
	doc := routing.Read(config)
	s.Documents = append(s.Documents, Document{
		DocumentRef: DocumentRef{Backend: tree.Identity().String()}, Shares: MarksOf(doc.Shares()),
		Tree: tree, Routes: doc,
	})
	return nil
}
