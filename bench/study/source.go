package study

import "runtime/debug"

// Source is a program and the hardware that it ran on.
type Source struct {
	Program string `json:"program_version"`
	Backend string `json:"backend"`
	Device  string `json:"device"`
}

// ProgramVersion is this module's version in the running program, as Go's build
// recorded it, or "(devel)".
func ProgramVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(info.Deps, &info.Main) {
			if module.Path == "github.com/randfeat/randfeat" && module.Version != "" {
				return module.Version
			}
		}
	}
	return "(devel)"
}
