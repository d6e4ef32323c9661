package packaged

import (
	"errors"
	"fmt"
	"path"
	"testing"

	"github.com/google/cel-go/cel"
	lua "github.com/yuin/gopher-lua"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// healthChecks runs Argo CD's and Flux's checks, in the interpreters that they
// use, on objects in each state. Both tools see objects without types.
func (s site) healthChecks(t *testing.T) {
	expect := func(object, want string) {
		t.Helper()
		eventually(t, func() error {
			var o unstructured.Unstructured
			must(t, o.UnmarshalJSON([]byte(kubectl(t, s.EU, "", "get -n examples -o json "+object))))
			if argo, flux := s.argo(t, &o), s.flux(t, &o); argo != want || flux != want {
				return fmt.Errorf("%s is %s to Argo CD and %s to Flux, want %s: %v", object, argo, flux, want,
					o.Object["status"])
			}
			return nil
		})
	}
	expect("slo/search", "Healthy")
	expect("servicelevelclaim/checkout", "Healthy")

	kubectl(t, s.EU, "", `patch -n examples slo/search --type=merge --patch={"spec":{"forProvider":{"target":100}}}`)
	kubectl(t, s.EU, "", `patch -n examples slo/homepage --type=merge `+
		`--patch={"spec":{"forProvider":{"groupRef":{"name":"later"}}}}`)
	kubectl(t, s.EU, "", `patch -n examples servicelevelclaim/checkout --type=json `+
		`--patch=[{"op":"replace","path":"/spec/slos/0/target","value":100}]`)
	expect("slo/search", "Degraded")
	expect("slo/homepage", "Progressing")
	expect("servicelevelclaim/checkout", "Degraded")
}

func (s site) argo(t *testing.T, o *unstructured.Unstructured) string {
	t.Helper()
	var config struct{ Data map[string]string }
	var checks map[string]map[string]string
	must(t, yaml.Unmarshal([]byte(s.read(t, "examples/gitops/argocd.yaml")), &config))
	must(t, yaml.Unmarshal([]byte(config.Data["resource.customizations"]), &checks))
	for pattern, check := range checks {
		if ok, _ := path.Match(pattern, o.GroupVersionKind().Group+"/"+o.GetKind()); !ok {
			continue
		}
		vm := lua.NewState(lua.Options{SkipOpenLibs: true})
		defer vm.Close()
		lua.OpenBase(vm)
		vm.SetGlobal("obj", toLua(vm, o.Object))
		must(t, vm.DoString(check["health.lua"]))
		return vm.GetField(vm.Get(-1), "status").String()
	}
	return "unchecked"
}

func toLua(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch v := value.(type) {
	case map[string]any:
		for key, item := range v {
			table.RawSetString(key, toLua(vm, item))
		}
	case []any:
		for _, item := range v {
			table.Append(toLua(vm, item))
		}
	case int64:
		return lua.LNumber(v)
	default:
		return lua.LString(fmt.Sprint(v))
	}
	return table
}

func (s site) flux(t *testing.T, o *unstructured.Unstructured) string {
	t.Helper()
	var kustomization struct {
		Spec struct {
			HealthCheckExprs []struct{ APIVersion, Kind, Current, Failed string }
		}
	}
	env, err := cel.NewEnv()
	must(t, errors.Join(err, yaml.Unmarshal([]byte(s.read(t, "examples/gitops/flux.yaml")), &kustomization)))
	holds := func(expr string) bool {
		ast, issues := env.Parse(expr)
		must(t, issues.Err())
		program, err := env.Program(ast)
		must(t, err)
		out, _, err := program.Eval(o.Object)
		must(t, err)
		return out.Value() == true
	}
	for _, check := range kustomization.Spec.HealthCheckExprs {
		switch {
		case check.APIVersion != o.GetAPIVersion() || check.Kind != o.GetKind():
		case holds(check.Failed):
			return "Degraded"
		case holds(check.Current):
			return "Healthy"
		default:
			return "Progressing"
		}
	}
	return "unchecked"
}
