package alertmanager

import (
	"maps"
	slashpath "path"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/provider-slo/provider-slo/internal/routing"
)

// A File is an alertmanager.yml with the template files that are stored beside it.
type File struct {
	Config string
	// Templates has each file's text, by its name.
	Templates map[string]string
	// TemplateDir is the folder in which the server finds those files. If it is empty, the
	// configuration names them without a folder.
	TemplateDir string
}

func (b File) parse() (*file, error) {
	f, err := parse(b.Config)
	if err == nil {
		f.templateDir = b.TemplateDir
	}
	return f, err
}

// Read gives the configuration, without a Version.
func (b File) Read() (routing.Config, error) {
	f, err := b.parse()
	if err != nil {
		return routing.Config{}, err
	}
	patterns := items(f.top, templatesKey)
	for _, name := range slices.Sorted(maps.Keys(b.Templates)) {
		f.config.Templates = append(f.config.Templates,
			routing.Template{Name: name, Text: b.Templates[name], Unloaded: !f.loads(patterns, name)})
	}
	f.config.UnseenTemplates = slices.ContainsFunc(patterns, func(n *yaml.Node) bool {
		return slashpath.Dir(f.pattern(n)) != slashpath.Clean(b.TemplateDir)
	})
	return f.config, nil
}

// Edit gives the files after a change that is based on their Read.
func (b File) Edit(c routing.Change) (File, error) {
	edited, _, err := b.edit(c)
	return edited, err
}

// edit also gives the values of the old file that no message may show.
func (b File) edit(c routing.Change) (_ File, secrets []string, _ error) {
	f, err := b.parse()
	if err != nil {
		return File{}, nil, err
	}
	out := File{Templates: map[string]string{}, TemplateDir: b.TemplateDir}
	if out.Config, err = f.edit(c); err != nil {
		return File{}, nil, err
	}
	maps.Copy(out.Templates, b.Templates)
	for _, t := range c.PutTemplates {
		out.Templates[t.Name] = t.Text
	}
	for _, name := range c.DeleteTemplates {
		delete(out.Templates, name)
	}
	return out, f.secrets(), nil
}

// Render gives the files that hold exactly this configuration. Its inhibitions lose their names.
func Render(c routing.Config) (File, error) {
	change := routing.Change{Root: c.Root, PutReceivers: c.Receivers, PutTimings: c.Timings, PutTemplates: c.Templates}
	for _, in := range c.Inhibitions {
		in.Name, in.ID = "", ""
		change.PutInhibitions = append(change.PutInhibitions, in)
	}
	return File{}.Edit(change)
}

// pattern gives an entry of the templates section. A relative one starts at the file's folder.
func (f *file) pattern(entry *yaml.Node) string {
	if text := resolve(entry).Value; !slashpath.IsAbs(text) {
		return slashpath.Join(f.templateDir, text)
	}
	return resolve(entry).Value
}

// loads reports whether any entry of the templates section matches a stored file.
func (f *file) loads(entries []*yaml.Node, name string) bool {
	return slices.ContainsFunc(entries, func(n *yaml.Node) bool {
		matches, _ := slashpath.Match(f.pattern(n), slashpath.Join(f.templateDir, name))
		return matches
	})
}

// listTemplates has the configuration load the templates that a change writes, and no longer
// name those that it deletes. It leaves patterns alone.
func (f *file) listTemplates(top *yaml.Node, c routing.Change) *yaml.Node {
	list := items(top, templatesKey)
	// prometheus-operator runs a copy of the configuration from another folder, where a relative
	// entry finds nothing.
	unsure := func(n *yaml.Node) bool { return f.templateDir != "" && !slashpath.IsAbs(resolve(n).Value) }
	for _, t := range c.PutTemplates {
		if !f.loads(slices.DeleteFunc(slices.Clone(list), unsure), t.Name) {
			list = append(list, text(slashpath.Join(f.templateDir, t.Name)))
		}
	}
	for _, name := range c.DeleteTemplates {
		list = slices.DeleteFunc(slices.Clone(list), func(n *yaml.Node) bool {
			return f.pattern(n) == slashpath.Join(f.templateDir, name)
		})
	}
	return withItems(top, templatesKey, list)
}
