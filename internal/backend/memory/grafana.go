package memory

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/routing"
)

// grafanaDefault is the receiver of a new organisation's root. It notifies nobody.
const grafanaDefault = "empty"

var (
	errChanged = problem.Errorf(problem.ErrConflict, "it has changed since it was read; this is retried")
	errInUse   = problem.Errorf(problem.ErrRejected, "it is in use in Grafana; remove it from the route that uses it")
)

// writeInSteps makes a change as Grafana does: in the order of its fields, up to
// the first failure. The Version is the tree's alone. The caller holds mu.
func (r *Router) writeInSteps(c routing.Change) error {
	for _, t := range c.PutTemplates {
		if err := r.putTemplate(c.Base, t); err != nil {
			return fmt.Errorf("cannot save template %q: %w", t.Name, err)
		}
	}
	for _, receiver := range c.PutReceivers {
		if err := r.putReceiver(c.Base, copyReceiver(receiver)); err != nil {
			return fmt.Errorf("cannot save contact point %q: %w", receiver.Name, err)
		}
	}
	for _, t := range c.PutTimings {
		if err := r.putTiming(c.Base, copyTiming(t)); err != nil {
			return fmt.Errorf("cannot save mute timing %q: %w", t.Name, err)
		}
	}
	for _, in := range c.PutInhibitions {
		if err := r.putInhibition(c.Base, copyInhibition(in)); err != nil {
			return fmt.Errorf("cannot save %s: %w", in, err)
		}
	}
	if c.Root != nil && !reflect.DeepEqual(c.Root, r.config.Root) {
		next := r.config
		next.Root, next.Version = new(copyRoute(*c.Root)), r.nextVersion()
		if fault := treeFault(next); fault != "" {
			return problem.Errorf(problem.ErrRejected, "Grafana refuses it (%s); correct it", fault)
		}
		r.config = next
	}
	for _, name := range c.DeleteReceivers {
		if r.uses(func(route routing.Route) bool { return route.Receiver == name }) {
			return fmt.Errorf("cannot delete contact point %q: %w", name, errInUse)
		}
		r.config.Receivers = remove(r.config.Receivers, receiverName, name)
	}
	for _, name := range c.DeleteTimings {
		if err := r.deleteTiming(c.Base, name); err != nil {
			return fmt.Errorf("cannot delete mute timing %q: %w", name, err)
		}
	}
	for _, id := range c.DeleteInhibitions {
		if err := removeUnchanged(&r.config.Inhibitions, c.Base.Inhibitions, id, inhibitionID); err != nil {
			return fmt.Errorf("cannot delete inhibit rule %q: %w", id, err)
		}
	}
	for _, name := range c.DeleteTemplates {
		if err := removeUnchanged(&r.config.Templates, c.Base.Templates, name, templateName); err != nil {
			return fmt.Errorf("cannot delete template %q: %w", name, err)
		}
	}
	return nil
}

func (r *Router) uses(names func(routing.Route) bool) (used bool) {
	r.config.Root.Walk(func(route routing.Route) { used = used || names(route) })
	return used
}

func uid(in routing.Integration) string { return in.UID }

// putReceiver gives each integration the UID of an earlier one of its type, or a
// new one. It fails if integrations have come or gone since the base was read.
func (r *Router) putReceiver(base routing.Config, want routing.Receiver) error {
	read, _ := find(base.Receivers, want.Name, receiverName)
	stored, _ := find(r.config.Receivers, want.Name, receiverName)
	sameUID := func(a, b routing.Integration) bool { return a.UID == b.UID }
	if !slices.EqualFunc(read.Integrations, stored.Integrations, sameUID) {
		return errChanged
	}
	unused, next := slices.Clone(stored.Integrations), 0
	for i := range want.Integrations {
		in := &want.Integrations[i]
		in.UID, in.Editable = "", false
		if j := slices.IndexFunc(unused, func(o routing.Integration) bool { return o.Type == in.Type }); j >= 0 {
			in.UID = unused[j].UID
			unused = slices.Delete(unused, j, j+1)
		}
		for ; in.UID == ""; next++ {
			candidate := fmt.Sprintf("%s%03d", routing.UIDPrefix(want.Name), next)
			if _, taken := find(stored.Integrations, candidate, uid); !taken {
				in.UID = candidate
			}
		}
	}
	sortBy(want.Integrations, uid)
	r.config.Receivers = sortBy(put(r.config.Receivers, want, receiverName), receiverName)
	return nil
}

// sameTiming fails if a timing is no longer the one that the base has.
func (r *Router) sameTiming(base routing.Config, name string) error {
	read, wasThere := find(base.Timings, name, timingName)
	if stored, there := find(r.config.Timings, name, timingName); there != wasThere || stored.Version != read.Version {
		return errChanged
	}
	return nil
}

func (r *Router) putTiming(base routing.Config, t routing.Timing) error {
	if err := r.sameTiming(base, t.Name); err != nil {
		return err
	}
	stored, ok := find(r.config.Timings, t.Name, timingName)
	if ok && reflect.DeepEqual(stored.Intervals, t.Intervals) {
		return nil
	}
	t.Version = r.nextVersion()
	r.config.Timings = sortBy(put(r.config.Timings, t, timingName), timingName)
	return nil
}

func (r *Router) deleteTiming(base routing.Config, name string) error {
	if _, there := find(r.config.Timings, name, timingName); !there {
		return nil
	}
	if err := r.sameTiming(base, name); err != nil {
		return err
	}
	if r.uses(func(route routing.Route) bool {
		return slices.Contains(route.MuteTimings, name) || slices.Contains(route.ActiveTimings, name)
	}) {
		return errInUse
	}
	r.config.Timings = remove(r.config.Timings, timingName, name)
	return nil
}

// unchanged fails if the item of a name is no longer the one that was read.
func unchanged[T any](stored, read []T, name string, nameOf func(T) string) error {
	is, _ := find(stored, name, nameOf)
	if was, _ := find(read, name, nameOf); !reflect.DeepEqual(is, was) {
		return errChanged
	}
	return nil
}

func removeUnchanged[T any](stored *[]T, read []T, name string, nameOf func(T) string) error {
	if _, there := find(*stored, name, nameOf); !there {
		return nil
	}
	err := unchanged(*stored, read, name, nameOf)
	if err == nil {
		*stored = remove(*stored, nameOf, name)
	}
	return err
}

var errProvisioned = problem.Errorf(problem.ErrRejected,
	"it is provisioned, so its source would undo any change; remove it from that source first")

func (r *Router) putTemplate(base routing.Config, t routing.Template) error {
	if was, _ := find(base.Templates, t.Name, templateName); was.Provenance != "" {
		return errProvisioned
	}
	err := unchanged(r.config.Templates, base.Templates, t.Name, templateName)
	if err == nil {
		r.config.Templates = sortBy(put(r.config.Templates, t, templateName), templateName)
	}
	return err
}

func (r *Router) putInhibition(base routing.Config, in routing.Inhibition) error {
	in.ID = base.InhibitionID(in)
	if was, _ := find(base.Inhibitions, in.ID, inhibitionID); was.Provenance != "" {
		return errProvisioned
	}
	err := unchanged(r.config.Inhibitions, base.Inhibitions, in.ID, inhibitionID)
	if err == nil {
		r.config.Inhibitions = sortBy(put(r.config.Inhibitions, in, inhibitionID), inhibitionID)
	}
	return err
}

func sortBy[T any](list []T, key func(T) string) []T {
	slices.SortFunc(list, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	return list
}
