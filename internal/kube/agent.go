package kube

import "runtime/debug"

// Agent begins the plugin's user agent. An API server records it as the manager of the fields that the plugin writes.
const Agent = "machinestate"

// release is set by the linker. go install leaves it empty, and records the module's version instead.
var release string

// AgentVersion returns the release that the program was built from, or "devel".
func AgentVersion() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
