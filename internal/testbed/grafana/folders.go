package grafana

// derivedUID stands for the UID that Grafana derives from the title of a folder that it
// creates for an import.
func derivedUID(title string) string { return "uid-" + title }

// RenameFolder gives the folder of some groups another title, as a person can.
func (o *Org) RenameFolder(from, to string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, k := range o.sortedGroups() {
		if k.folder == from {
			o.groups[groupKey{to, k.name}] = o.groups[k]
			delete(o.groups, k)
		}
	}
}

// folderUID gives the UID of the folder that has a title, or would be created for it.
// The caller holds mu.
func (o *Org) folderUID(title string) string {
	for k, g := range o.groups {
		if k.folder == title {
			return g.folderUID
		}
	}
	return derivedUID(title)
}

// movedFolder reports whether a folder cannot be created, since a renamed one has its UID.
// The caller holds mu.
func (o *Org) movedFolder(title string) bool {
	uid := o.folderUID(title)
	for k, g := range o.groups {
		if g.folderUID == uid && k.folder != title {
			return true
		}
	}
	return false
}
