package prometheus

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/provider-slo/provider-slo/internal/problem"
	"github.com/provider-slo/provider-slo/internal/rules"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func decoded(text string) *object {
	o := &object{}
	return must(o, json.Unmarshal([]byte(text), o))
}

// written gives the object as it would be read after the write of a group.
func written(o *object, g rules.Group) *object {
	return decoded(string(must(json.Marshal(must(o.with(o.Metadata.Name, g))))))
}

func marked(name, expr, key string) rules.Rule {
	return rules.Rule{Record: name, Expr: expr + "\n# provider-slo:v1 key=RuleGroup~" + key}
}

func TestEveryNamespaceGetsItsOwnValidName(t *testing.T) {
	namespaces := []string{"shop", "Shop", "shop/eu", "shop-eu", "日本", "-", "a..b", strings.Repeat("a", 148)}
	pieces := []string{"a", "A", "-", ".", "/", " ", "é", strings.Repeat("b", 45)}
	for r := rand.New(rand.NewPCG(1, 2)); len(namespaces) < 2000; {
		var name string
		for range 1 + r.IntN(4) {
			name += pieces[r.IntN(len(pieces))]
		}
		// A namespace may be called like another's object.
		namespaces = append(namespaces, name, ObjectName(name))
	}
	owners := map[string]string{}
	for _, namespace := range namespaces {
		name := ObjectName(namespace)
		if len(name) > longestName || len(validation.IsDNS1123Subdomain(name)) > 0 {
			t.Errorf("%q gives the invalid name %q", namespace, name)
		}
		if owner, taken := owners[name]; taken && owner != namespace {
			t.Errorf("%q and %q both give %q", owner, namespace, name)
		}
		owners[name] = namespace
	}
	// Names are stored, so they must never change.
	if got := ObjectName("shop") + " " + ObjectName("Shop/EU"); got != "shop shop-eu--cf3a953bb490d08cae10" {
		t.Errorf("got %s", got)
	}
}

func TestAWriteKeepsWhatIsForeignToTheLetter(t *testing.T) {
	const theirs = `{"record":"theirs","expr":1,"for":"0","newer":{"a":[1]}}`
	const groups = `{"name":"other","rules":[{"alert":"A","expr":"up","for":"60s"}],"newer":true},` +
		`{"name":"g","interval":"60s","partial_response_strategy":"warn","rules":[%s],"newer":"x"}`
	o := decoded(fmt.Sprintf(`{"metadata":{"name":"n","resourceVersion":"1"},"spec":{"groups":[`+groups+`]}}`, theirs))
	g := must(o.read("g"))
	g.Rules = append(g.Rules, marked("ours", "2", "a"))

	after := written(o, g)
	want := `{"groups":[` + fmt.Sprintf(groups, theirs+`,{"record":"ours","expr":"2"}`) + `]}`
	if diff := cmp.Diff(want, string(must(json.Marshal(after.Spec)))); diff != "" {
		t.Error(diff)
	}
	if got := must(after.read("g")); !got.Identical(g) || got.Version == g.Version {
		t.Errorf("wrote %+v, and read %+v", g, got)
	}

	g.Rules = g.Rules[:1]
	if left := must(after.with("n", g)).Metadata.Annotations; len(left) != 1 || left[marksAnnotation] != nil {
		t.Errorf("the last mark leaves %v", left)
	}
}

func TestMarksFollowTheirRulesThroughHandEdits(t *testing.T) {
	g := rules.Group{Name: "g", Rules: []rules.Rule{
		{Record: "a", Expr: "theirs"}, marked("a", "ours", "x"), marked("b", "ours", "y"),
	}}
	for name, c := range map[string]struct {
		// now has each rule's name and expression, and want the key of its mark.
		now, want []string
	}{
		"reordered":                  {[]string{"b ours", "a ours", "a theirs"}, []string{"y", "x", ""}},
		"ours edited":                {[]string{"a theirs", "a edited", "b edited"}, []string{"", "x", "y"}},
		"theirs edited":              {[]string{"a edited", "a ours", "b ours"}, []string{"", "x", "y"}},
		"ours removed":               {[]string{"a theirs", "b ours"}, []string{"", "y"}},
		"ours removed, theirs new":   {[]string{"a edited", "b ours"}, []string{"", "y"}},
		"a namesake inserted":        {[]string{"a theirs", "a ours", "b new", "b ours"}, []string{"", "x", "", "y"}},
		"an edit beside a namesake":  {[]string{"a theirs", "a ours", "b new", "b edited"}, []string{"", "x", "", ""}},
		"a copy of ours":             {[]string{"a theirs", "a ours", "b ours", "b ours"}, []string{"", "x", "y", ""}},
		"replaced by a foreign rule": {[]string{"a theirs", "a ours", "c ours"}, []string{"", "x", ""}},
	} {
		o := written(&object{Metadata: metadata{Name: "n"}}, g)
		o.Spec.Groups[0].Rules = nil
		for _, text := range c.now {
			name, expr, _ := strings.Cut(text, " ")
			var r rule
			r.Record, r.Expr.Type, r.Expr.StrVal = name, 1, expr
			o.Spec.Groups[0].Rules = append(o.Spec.Groups[0].Rules, r)
		}
		var got []string
		for _, r := range must(o.read("g")).Rules {
			_, key, _ := strings.Cut(r.Expr, "key=RuleGroup~")
			got = append(got, key)
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got the marks %q, want %q", name, got, c.want)
		}
	}
}

func TestAnObjectWithUnreadableMarksIsLeftAlone(t *testing.T) {
	for text, words := range map[string]string{
		`{"format":2}`: "upgrade", `{"format":1,"gro`: "damaged", ``: "damaged",
	} {
		o := &object{Metadata: metadata{Name: "n", Annotations: map[string]string{marksAnnotation: text}}}
		_, readErr := o.read("g")
		_, writeErr := o.with("n", rules.Group{Name: "g"})
		for _, err := range []error{readErr, writeErr} {
			if !errors.Is(err, problem.ErrUnavailable) || !strings.Contains(err.Error(), words) {
				t.Errorf("%q gives %v", text, err)
			}
		}
	}
}

func TestAnObjectStaysUnderTheOperatorsLimit(t *testing.T) {
	sized := func(name string, kibibytes int) rules.Group {
		return rules.Group{Name: name, Rules: []rules.Rule{{Record: "a", Expr: strings.Repeat("1", kibibytes<<10)}}}
	}
	o := written(&object{Metadata: metadata{Name: "n"}}, sized("first", 300))
	_, writeErr := o.with("n", sized("second", 201))
	_, renderErr := Render("n", []rules.Group{sized("first", 300), sized("second", 201)})
	many := rules.Group{Name: "many", Rules: slices.Repeat([]rules.Rule{marked("a", "1", "x")}, 4000)}
	_, marksErr := o.with("n", many)
	for _, err := range []error{writeErr, renderErr, marksErr} {
		if !errors.Is(err, problem.ErrRejected) || !strings.Contains(err.Error(), "another ruler namespace") {
			t.Errorf("got %v", err)
		}
	}

	// Somebody else has made it too large, and our rules can still leave.
	o = written(o, sized("second", 199))
	o.Spec.Groups[0].Rules[0].Expr.StrVal += strings.Repeat("1", 300<<10)
	if _, err := o.with("n", rules.Group{Name: "second"}); err != nil {
		t.Error(err)
	}
}
