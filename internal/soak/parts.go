package soak

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
	"github.com/provider-slo/provider-slo/internal/backend"
)

// This file has what the checker knows of rules that are folded one by one, and of groups
// that go on in further parts. Like marks.go, it uses none of the provider's code.

// RuleLimit is the most rules in a group of a FullRules tenant. An SLO just fits beside the
// foreign rules.
const RuleLimit = 11

// FullRules gives the Tenant of a ruler with RuleLimit. Its objects' rules vary in number,
// and often do not fit in their groups.
func FullRules(r backend.Ruler) Tenant { return ruleTenant{Ruler: r, full: true} }

// manyRules gives from 1 to 14 rules. From one version to the next some stay, some change, and
// some come or go. The first has the version.
func manyRules(name string, version int) []v1alpha1.Rule {
	list := []v1alpha1.Rule{
		{Alert: name, Expr: intstr.FromString("up"), Labels: map[string]string{"version": strconv.Itoa(version)}},
	}
	for i := version % 3; len(list) <= version*5%14; i++ {
		step := strconv.Itoa((version + i) / 4)
		list = append(list, v1alpha1.Rule{
			Alert: fmt.Sprint(name, i), Expr: intstr.FromString("up == " + step),
			Labels: map[string]string{"step": step},
		})
	}
	return list
}

// ruleName tells the rules of manyRules apart.
func ruleName(name string, labels map[string]string) string { return name + "/" + labels["step"] }

func namesOf(list []v1alpha1.Rule) (names []string) {
	for _, r := range list {
		names = append(names, ruleName(r.Alert, r.Labels))
	}
	return slices.Sorted(slices.Values(names))
}

var ruleID = regexp.MustCompile(`^(\w+):\w+~`)

// joinRules gives each cluster one share for all of its rules that are folded one by one.
func joinRules(shares map[string]share) {
	for _, stored := range slices.Collect(maps.Keys(shares)) {
		key := ruleID.ReplaceAllString(stored, "$1~")
		if key == stored {
			continue
		}
		s, rule := shares[key], shares[stored]
		s.version, s.content, s.entries = max(s.version, rule.version), s.content+rule.content, rule.entries
		s.rules = append(s.rules, rule.rules...)
		for _, digest := range rule.entries {
			s.live = max(s.live, digest)
		}
		shares[key] = s
		delete(shares, stored)
	}
}

var partSuffix = regexp.MustCompile(`\.\d+$`)

// groupOf gives the group of which a document is a part, or else the document.
func groupOf(document string) string { return partSuffix.ReplaceAllString(document, "") }

// whole gives the place that an object wants, of which this one may be a part.
func (p place) whole() place { return place{groupOf(p.document), p.key} }

// holdsAnotherPart reports whether a holder has an entry in any part of a place.
func (c *checker) holdsAnotherPart(p place, h holder) bool {
	for name, doc := range c.documents {
		if _, has := doc.shares[p.key].entries[h]; has && groupOf(name) == groupOf(p.document) {
			return true
		}
	}
	return false
}

// withPart adds one part of a share to the others. Parts that differ in their live
// versions give a share that no object wants.
func (s share) withPart(part share) share {
	if s.entries == nil {
		part.entries = maps.Clone(part.entries)
		return part
	}
	if s.live != part.live {
		s.live = "mixed"
	}
	for h, digest := range part.entries {
		if other, has := s.entries[h]; has && other != digest {
			digest = "mixed versions"
		}
		s.entries[h] = digest
	}
	s.version, s.rules = max(s.version, part.version), slices.Concat(s.rules, part.rules)
	return s
}

// hasExactly reports whether a share has each of an object's rules once, and no other.
func (s share) hasExactly(o *object) bool {
	stored := slices.DeleteFunc(slices.Sorted(slices.Values(s.rules)), func(name string) bool {
		return strings.HasPrefix(name, "RulesMovedToAnotherGroup")
	})
	if o.rules == nil {
		// No version of a block that is never cut is there twice.
		return len(stored) <= RuleLimit
	}
	return slices.Equal(stored, o.rules(o.version))
}
