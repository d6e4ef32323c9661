package rules

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/provider-slo/provider-slo/internal/ownership"
)

// This file writes the rules of a family: it orders them, marks them, and keeps each
// alert's state with the clusters that it belongs to.

// A member identifies one stored rule of a family: a folded rule by its ID, and a
// cluster's own copy by its name and how many of that name come before it.
type member struct {
	id            string
	cluster, name string
	nth           int
}

type memberCounter map[member]int

func (c memberCounter) next(id, cluster, name string) member {
	if id != "" {
		return member{id: id}
	}
	m := member{cluster: cluster, name: name}
	c[m]++
	m.nth = c[m]
	return m
}

// A use is one share's use of a member, as the share's rule of that index.
type use struct {
	share Share
	index int
}

// familyOfSlot gives the family that a slot's rule could belong to.
func familyOfSlot(id blockID) (f family, ok bool) {
	kind, rule := id.ruleID()
	return family{kind, id.key.Name}, rule != "" || id.key.Cluster != ""
}

// familyRules gives the rules of a family as they are stored.
func (d Document) familyRules(f family, shares []Share) []Rule {
	var order []member
	before, counter := map[member]Rule{}, memberCounter{}
	for i, id := range d.slots {
		if of, ok := familyOfSlot(id); ok && of == f {
			_, rule := id.ruleID()
			m := counter.next(rule, id.key.Cluster, d.group.Rules[i].Name())
			if _, twice := before[m]; !twice {
				order, before[m] = append(order, m), d.group.Rules[i]
			}
		}
	}

	uses := map[member][]use{}
	for _, s := range shares {
		b, counter := s.Content.Body, memberCounter{}
		var list []member
		for i, r := range b.Rules {
			m := counter.next(b.foldOf(i).id, s.Key.Cluster, r.Name())
			if !slices.Contains(list, m) {
				list, uses[m] = append(list, m), append(uses[m], use{s, i})
			}
		}
		order = mergeOrder(order, list, b.wanted)
	}
	order = slices.DeleteFunc(order, func(m member) bool { return uses[m] == nil })
	for _, s := range shares {
		if s.Content.Body.wanted {
			order = orderVersions(order, s, uses, before)
		}
	}

	out, headed := make([]Rule, len(order)), map[string]bool{}
	for i, m := range order {
		if m.id != "" {
			out[i] = foldedRule(f, m.id, uses[m])
			continue
		}
		s := uses[m][0].share
		out[i] = s.Content.Body.Rules[uses[m][0].index]
		if out[i].Expr += "\n" + idOf(s).String(); !headed[m.cluster] {
			out[i].Expr += " " + head{mark: s.Mark, settings: s.Content.Body.Settings}.String()
		}
		headed[m.cluster] = true
	}
	labelVariants(out, order, before)
	return out
}

// mergeOrder adds one share's members to the order. Each new one goes just before the one that
// follows it in the share. With rearrange, the known ones take the share's order too.
func mergeOrder(order, list []member, rearrange bool) []member {
	if rearrange {
		known := slices.DeleteFunc(slices.Clone(list), func(m member) bool { return !slices.Contains(order, m) })
		for i, m := range order {
			if slices.Contains(list, m) {
				order[i], known = known[0], known[1:]
			}
		}
	}
	next := len(order)
	for _, m := range slices.Backward(list) {
		if i := slices.Index(order, m); i >= 0 {
			next = i
		} else {
			order = slices.Insert(order, next, m)
		}
	}
	return order
}

// orderVersions orders the two versions of a rule that a cluster changes between, while other
// clusters keep the one that it leaves. That one marks the cluster's series as stale, and
// resolves its alerts. The first sample for a time counts, and the last notification does. So the
// new version of a recording rule must run before the old one, and that of an alert after it.
func orderVersions(order []member, s Share, uses map[member][]use, before map[member]Rule) []member {
	used := func(m member) bool {
		h := readMark(before[m].Expr).head
		return h != nil && slices.ContainsFunc(h.mark.Holders, func(e ownership.Entry) bool {
			return e.Cluster == s.Key.Cluster
		})
	}
	var left []member
	for _, m := range order {
		stays := slices.ContainsFunc(uses[m], func(u use) bool { return u.share.Key == s.Key })
		if m.id != "" && !stays && used(m) {
			left = append(left, m)
		}
	}
	for _, old := range left {
		counter := memberCounter{}
		for i, r := range s.Content.Body.Rules {
			m := counter.next(s.Content.Body.foldOf(i).id, s.Key.Cluster, r.Name())
			if r.Name() != before[old].Name() || m.id != "" && used(m) {
				continue
			}
			first, second := slices.Index(order, m), slices.Index(order, old)
			if r.Alert != "" {
				first, second = second, first
			}
			if first > second {
				moved := order[second]
				order = slices.Insert(slices.Delete(order, second, second+1), first, moved)
			}
		}
	}
	return order
}

// foldedRule gives the one stored rule for all of its uses, with its mark.
func foldedRule(f family, id string, uses []use) Rule {
	var clusters []string
	var shares []Share
	for _, u := range uses {
		clusters, shares = append(clusters, u.share.Key.Cluster), append(shares, u.share)
	}
	slices.Sort(clusters)
	// Somebody may have edited a rule that was read from the ruler.
	best := uses[max(slices.IndexFunc(shares, func(s Share) bool { return s.Content.Body.wanted }), 0)]
	b := best.share.Content.Body
	stored := blockID{
		key: ownership.Key{Kind: f.kind + idSeparator + id, Name: f.name}, foldLabel: b.folds[best.index].label,
		digest: id,
	}
	r := b.ruleFor(best.index, clusters)
	r.Expr += "\n" + stored.String() + " " + headOf(stored, id, b.Settings, shares).String()
	return r
}

// On a reload, Prometheus hands a rule's state to the first rule of the same name and labels.
// During a rollout two versions of a rule stand side by side, and one could get the other's
// state. So each further version has a label of its own. Its value is empty, which means that
// no series or alert gets it.
const variantPrefix = "provider_slo_variant_"

func variantLabel(n int) string { return variantPrefix + strconv.Itoa(n) }

// variant gives the number in the rule's variant label, or zero.
func (r Rule) variant() int {
	for name, value := range r.Labels {
		if number, ok := strings.CutPrefix(name, variantPrefix); ok && value == "" {
			n, _ := strconv.Atoi(number) // Any other name counts as none.
			return n
		}
	}
	return 0
}

// labelVariants keeps the variant of each folded rule that was stored before. A new one takes
// the variant, and so the state, of one that goes, or else the lowest that is free.
func labelVariants(rules []Rule, order []member, before map[member]Rule) {
	variants := map[member]int{}
	for m, r := range before {
		variants[m], before[m] = r.variant(), r.withoutLabel(variantLabel(r.variant()))
	}
	for i, m := range order {
		r := rules[i]
		if m.id == "" {
			continue
		}
		if _, known := before[m]; !known {
			var taken, freed []int
			for other, old := range before {
				switch {
				case other.id == "" || old.Name() != r.Name() || !maps.Equal(old.Labels, r.Labels):
				case slices.Contains(order, other):
					taken = append(taken, variants[other])
				default:
					freed = append(freed, variants[other])
				}
			}
			freed = slices.DeleteFunc(freed, func(n int) bool { return slices.Contains(taken, n) })
			if len(freed) > 0 {
				variants[m] = slices.Min(freed)
			}
			for slices.Contains(taken, variants[m]) {
				variants[m]++
			}
			before[m] = r
		}
		if variants[m] > 0 {
			rules[i] = r.WithLabels(map[string]string{variantLabel(variants[m]): ""})
		}
	}
}
