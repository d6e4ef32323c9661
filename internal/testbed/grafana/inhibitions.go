package grafana

import (
	"maps"
	"net/http"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

type inhibitionSpec struct {
	Source []treeMatcher `json:"source_matchers"`
	Target []treeMatcher `json:"target_matchers"`
	Equal  []string      `json:"equal,omitempty"`
}

type inhibitionRule struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            inhibitionSpec    `json:"spec"`
}

func (a treeAPI) inhibition(name string, spec inhibitionSpec) inhibitionRule {
	return inhibitionRule{
		TypeMeta: metav1.TypeMeta{Kind: "InhibitionRule", APIVersion: apiGroup + "/" + a.version},
		Metadata: metav1.ObjectMeta{
			Name: name, Namespace: a.Namespace(), ResourceVersion: version(spec),
			Annotations: map[string]string{provenanceAnnotation: "none"},
		},
		Spec: spec,
	}
}

func (a treeAPI) listInhibitions(*http.Request) reply {
	stored := a.config.Load().inhibitions
	var items []inhibitionRule
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		items = append(items, a.inhibition(name, stored[name]))
	}
	return asJSON(http.StatusOK, struct {
		metav1.TypeMeta `json:",inline"`
		Items           []inhibitionRule `json:"items"`
	}{metav1.TypeMeta{Kind: "InhibitionRuleList", APIVersion: apiGroup + "/" + a.version}, items})
}

func inhibitionNotFound() reply {
	return errorWithID(http.StatusNotFound, "inhibition-rules.notFound", "Inhibition rule not found")
}

// saveInhibition serves both the creation and the update of a rule.
func (a treeAPI) saveInhibition(r *http.Request) reply {
	const longestName = 40
	in, ok := decode[inhibitionRule](r)
	name, creates := in.Metadata.Name, r.Method == http.MethodPost
	switch {
	case !ok || !creates && name != r.PathValue("name"):
		return plainError(http.StatusBadRequest, "the body cannot be handled as that InhibitionRule")
	case len(name) > longestName || len(validation.IsDNS1123Subdomain(name)) > 0,
		len(in.Spec.Source) == 0 || len(in.Spec.Target) == 0:
		return errorWithID(http.StatusBadRequest, "inhibition-rules.invalidFormat",
			"Invalid inhibition rule: it needs a valid name, source matchers and target matchers")
	}
	return a.update(func(c *config) reply {
		status := http.StatusOK
		switch stored, exists := c.inhibitions[name]; {
		case creates && exists:
			return errorWithID(http.StatusBadRequest, "inhibition-rules.nameExists",
				"Inhibition rule with this name already exists")
		case creates:
			status = http.StatusCreated
		case !exists:
			return inhibitionNotFound()
		case stale(in.Metadata.ResourceVersion, version(stored)):
			return conflict(in.Metadata.ResourceVersion, version(stored))
		}
		c.inhibitions[name] = in.Spec
		return asJSON(status, a.inhibition(name, in.Spec))
	})
}

func (a treeAPI) removeInhibition(r *http.Request) reply {
	options, _ := decode[metav1.DeleteOptions](r) // The body is optional.
	return a.update(func(c *config) reply {
		stored, exists := c.inhibitions[r.PathValue("name")]
		switch p := options.Preconditions; {
		case !exists:
			return inhibitionNotFound()
		case p != nil && p.ResourceVersion != nil && stale(*p.ResourceVersion, version(stored)):
			return conflict(*p.ResourceVersion, version(stored))
		}
		delete(c.inhibitions, r.PathValue("name"))
		return asJSON(http.StatusOK, metav1.Status{TypeMeta: statusType, Status: metav1.StatusSuccess})
	})
}
