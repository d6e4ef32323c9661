package scenario

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/provider-slo/provider-slo/apis/v1alpha1"
)

func TestAHundredClusters(t *testing.T) {
	run(t, func(e *env) {
		size, o := e.sloSize(), e.slo("checkout")
		e.intercept(slowly(nil))
		var clusters []*testCluster
		var shares []string
		for i := range 100 {
			s := e.cluster(fmt.Sprintf("cluster-%02d", i))
			s.create(s.config(withLock), o)
			clusters, shares = append(clusters, s), append(shares, "SLO/checkout@"+s.Name+" "+s.Name)
		}
		for _, s := range clusters {
			s.ready(o)
		}
		e.must(e.compare(contents{"checkout/checkout": shares}))
		e.must(equal(len(e.stored("checkout/checkout").Rules), size))
	})
}

func TestARolloutWithoutRoom(t *testing.T) {
	run(t, func(e *env) {
		e.roomForTwoSLOs()
		o := e.slo("checkout", inGroup("shop"))
		e.eu.install(o, e.slo("search", inGroup("shop")))
		e.us.install(o)
		before := unmarked(e.stored("shop/shop"))

		e.eu.edit(o, func() { o.ForProvider.Target = new(99.0) })
		e.eu.shows(o, xpv2.TypeUpToDate, corev1.ConditionFalse, v1alpha1.ReasonNoRoom)
		e.eu.shows(o, xpv2.TypeReady, corev1.ConditionTrue, xpv2.ReasonAvailable)
		e.settled()
		e.expressions("shop/shop", before...)

		e.us.edit(o, func() { o.ForProvider.Target = new(99.0) })
		e.us.ready(o)
		e.eu.ready(o)
		after := unmarked(e.stored("shop/shop"))
		e.must(errors.Join(equal(len(after), len(before)), equal(slices.Equal(after, before), false)))
	}, refusing)
}
