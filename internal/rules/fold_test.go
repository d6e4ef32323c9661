package rules_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/provider-slo/provider-slo/internal/ownership"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func TestRolloutMovesClustersBetweenBlocks(t *testing.T) {
	t.Parallel()
	s := &store{t: t}
	s.apply(foldable("us", 1), foldable("eu", 1), foldable("a.p", 1))
	s.has("a", `1 * up{cluster=~"a\\.p|eu|us"}`)
	s.has("b", rules.Roster("cluster", "a.p", "eu", "us")+" * 1")

	s.apply(foldable("eu", 2))
	s.has("a", `1 * up{cluster=~"a\\.p|us"}`, `2 * up{cluster="eu"}`)
	s.apply(foldable("us", 2))
	s.has("a", `1 * up{cluster="a.p"}`, `2 * up{cluster=~"eu|us"}`)
	// A new version goes after the old ones, even where an earlier place is free.
	s.apply(foldable("a.p", 3))
	s.has("a", `2 * up{cluster=~"eu|us"}`, `3 * up{cluster="a.p"}`)
	s.apply(leaving(foldable("eu", 0)), leaving(foldable("a.p", 0)))
	s.has("a", `2 * up{cluster="us"}`)
	s.apply(leaving(foldable("us", 0)))
	s.has("")
}

func TestRolloutWithNoRoom(t *testing.T) {
	t.Parallel()
	s := &store{t: t, limits: rules.Limits{Rules: 3}}
	s.apply(foldable("eu", 1), foldable("us", 1), foldable("ap", 1))
	for _, cluster := range []string{"eu", "us", "new"} {
		if v := s.apply(foldable(cluster, 2)); !v.NoRoom || !v.State.Held() {
			t.Fatalf("%s: %+v", cluster, v)
		}
	}
	s.has("a", `1 * up{cluster=~"ap|eu|new|us"}`)
	if v := s.apply(foldable("ap", 2), foldable("eu", 2)); v.NoRoom || v.State != ownership.Live {
		t.Fatalf("after the last cluster: %+v", v)
	}
	s.has("a", `2 * up{cluster=~"ap|eu|new|us"}`)

	_, err := s.try(fleet("eu", "other", none, record("x", "1"), record("y", "1")))
	if full, ok := errors.AsType[*rules.FullError](err); !ok || *full != (rules.FullError{Rules: 4, Limit: 3}) {
		t.Errorf("a block that does not fit gives %v", err)
	}
}

func TestOnlyANamesakeJoinsABlockForLackOfRoom(t *testing.T) {
	t.Parallel()
	unfoldable := func(cluster string, k ownership.Key) rules.Claim {
		block := rules.Block{Rules: []rules.Rule{record("a", "1"), record("b", "1")}}
		return rules.Claim{Holder: holder(cluster, "slo"), Wants: []rules.Want{rules.NewWant(k, block, false)}}
	}
	stranger := foldable("ap", 2)
	stranger.Holder = holder("ap", "stranger")
	for name, c := range map[string]rules.Claim{
		"an edit to scope: Fleet":   unfoldable("eu", ownership.Key{Kind: "SLO", Name: "slo"}),
		"a cluster without a label": unfoldable("ap", ownership.Key{Kind: "SLO", Name: "slo", Cluster: "ap"}),
		"another object":            stranger,
	} {
		s := &store{t: t, limits: rules.Limits{Rules: 3}}
		s.apply(foldable("eu", 1), foldable("us", 1))
		if _, err := s.try(c); !errors.As(err, new(*rules.FullError)) {
			t.Errorf("%s gives %v, want a full group", name, err)
		}
	}
}

func TestACanaryLeavesTheGroupsInterval(t *testing.T) {
	t.Parallel()
	every := func(cluster string, d time.Duration) rules.Claim {
		c := foldable(cluster, 1)
		block := c.Wants[0].Content.Body
		block.Settings.Interval = model.Duration(d)
		c.Wants[0] = rules.NewWant(c.Wants[0].Key, block, false)
		return c
	}
	s := &store{t: t}
	if v := s.apply(every("eu", time.Minute), every("us", time.Minute), every("eu", time.Second)); len(v.Unmet) != 1 ||
		s.group.Interval != model.Duration(time.Minute) {
		t.Fatalf("the interval is %s, with %v unmet", s.group.Interval, v.Unmet)
	}
	if s.apply(every("us", time.Second)); s.group.Interval != model.Duration(time.Second) {
		t.Errorf("after the rollout, the interval is %s", s.group.Interval)
	}
}

func TestAWaiterDoesNotSplitABlock(t *testing.T) {
	t.Parallel()
	s := &store{t: t}
	waiter := foldable("eu", 2)
	waiter.Holder = holder("eu", "stranger")
	s.apply(foldable("eu", 1), foldable("us", 1), waiter, leaving(foldable("eu", 0)))
	s.has("a", `1 * up{cluster=~"eu|us"}`)
	s.apply(waiter)
	s.has("a", `1 * up{cluster="us"}`, `2 * up{cluster="eu"}`)
}

var blockExpr = regexp.MustCompile(`^(\d) \* up\{cluster=~?"(.*)"\}`)

// running gives the version that the stored rules run for each cluster.
func (s *store) running() map[string]int {
	out := map[string]int{}
	for _, r := range s.group.Rules {
		m := blockExpr.FindStringSubmatch(r.Expr)
		if m == nil {
			continue
		}
		for cluster := range strings.SplitSeq(m[2], "|") {
			if out[cluster] != 0 {
				s.t.Fatalf("two blocks select %s", cluster)
			}
			out[cluster], _ = strconv.Atoi(m[1])
		}
	}
	return out
}

func TestRandomRollouts(t *testing.T) {
	t.Parallel()
	clusters := []string{"a", "b", "c", "d", "e"}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			s := &store{t: t, limits: rules.Limits{Rules: []int{0, 3, 5}[seed%3]},
				group: rules.Group{Rules: []rules.Rule{record("hand", "1")}}}
			wanted := map[string]int{}
			for range 40 {
				cluster, version := clusters[r.IntN(len(clusters))], r.IntN(4)
				before, c := s.running(), foldable(cluster, version)
				if wanted[cluster] = version; version == 0 {
					c = leaving(c)
				}
				v, after := s.apply(c), s.running()
				if (after[cluster] != version) != (v.NoRoom && after[cluster] != 0) {
					t.Fatalf("%s wants %d and runs %d: %+v", cluster, version, after[cluster], v)
				}
				for _, other := range clusters {
					if other != cluster && after[other] != before[other] && after[other] != wanted[other] {
						t.Fatalf("%s changed %s from %d to %d", cluster, other, before[other], after[other])
					}
				}
				if s.limits.Rules > 0 && len(s.group.Rules) > s.limits.Rules {
					t.Fatalf("%d rules", len(s.group.Rules))
				}
			}

			// Whatever came before, one pass of a rollout completes it.
			for _, i := range r.Perm(len(clusters)) {
				s.apply(foldable(clusters[i], 9))
			}
			s.has("a", `9 * up{cluster=~"a|b|c|d|e"}`)
			for _, cluster := range slices.Backward(clusters) {
				s.apply(leaving(foldable(cluster, 0)))
			}
			s.has("", "1")
		})
	}
}
