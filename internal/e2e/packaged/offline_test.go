package packaged

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/provider-slo/provider-slo/internal/desired"
	"github.com/provider-slo/provider-slo/internal/fleet/plan"
	"github.com/provider-slo/provider-slo/internal/kinds"
	"github.com/provider-slo/provider-slo/internal/manifest"
	"github.com/provider-slo/provider-slo/internal/manifest/admission"
	"github.com/provider-slo/provider-slo/internal/manifest/input"
)

// agreesOffline checks an applied service level against the plugin's expansion of its manifest.
// Crossplane must have composed the same objects, and plan must see that and what an edit does.
func (s site) agreesOffline(t *testing.T, text, name string, slos []string) {
	t.Helper()
	var live []desired.Object
	for _, kind := range kinds.All() {
		list := kind.NewList()
		must(t, s.EU.Client.List(t.Context(), list, client.InNamespace("default")))
		for _, item := range list.GetItems() {
			if o, _ := item.(desired.Object); strings.HasPrefix(o.GetName(), name) {
				live = append(live, o)
			}
		}
	}
	docs, _ := input.Parse(name, []byte(text))
	set, problems, err := manifest.Load(t.Context(), docs, admission.Options{Namespace: "default"})
	if must(t, err); len(problems) > 0 {
		t.Fatal(problems)
	}
	_, err = set.Match(t.Context(), live)
	must(t, err)
	if diff := cmp.Diff(specs(t, live), specs(t, manifest.Objects[desired.Object](set))); diff != "" {
		t.Errorf("-Crossplane +offline:\n%s", diff)
	}

	if p := s.plan(t, name, text); len(p.Writes) > 0 || p.Blocked() > 0 {
		t.Errorf("planning what is applied gives %+v", p)
	}
	last := slos[len(slos)-1]
	renamed := s.plan(t, name, strings.Replace(text, "- name: "+last, "- name: other", 1))
	var states []string
	for _, o := range renamed.Objects {
		if strings.HasSuffix(o.Object, "."+last) || strings.HasSuffix(o.Object, ".other") {
			states = append(states, o.State)
		}
	}
	// The old SLO goes with its group and its inhibit rule, and new ones come.
	if diff := cmp.Diff([]string{plan.Deleted, plan.Deleted, plan.Deleted, plan.Ready, plan.Ready, plan.Ready},
		slices.Sorted(slices.Values(states))); diff != "" {
		t.Errorf("planning a renamed SLO gives %+v", renamed.Objects)
	}
}

// specs gives each object's external name and spec, by its kind and name.
func specs(t *testing.T, objects []desired.Object) map[string]string {
	t.Helper()
	out := map[string]string{}
	for _, o := range objects {
		var parts struct{ Spec json.RawMessage }
		text, err := json.Marshal(o)
		must(t, errors.Join(err, json.Unmarshal(text, &parts)))
		out[desired.ID(o)] = fmt.Sprintf("%s %s", desired.ExternalName(o), parts.Spec)
	}
	return out
}

// plan gives the part of a plan that is about one service level. Another test may be deleting
// its own in the same namespace, which a plan shows too.
func (s site) plan(t *testing.T, name, text string) (p plan.Plan) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), filepath.Join(s.Root, "bin", "kubectl-slo"), "plan", "--context=eu",
		"--kubeconfig="+s.Kubeconfig, "-o=json", "-")
	cmd.Stdin, cmd.Stderr = strings.NewReader(text), os.Stderr
	out, err := cmd.Output()
	must(t, errors.Join(err, json.Unmarshal(out, &p)))
	p.Objects = slices.DeleteFunc(p.Objects, func(o plan.Outcome) bool { return !strings.Contains(o.Object, name) })
	p.Writes = slices.DeleteFunc(p.Writes, func(w plan.Write) bool {
		return !strings.Contains(fmt.Sprint(w.Namespace, w.Changes), name)
	})
	return p
}
