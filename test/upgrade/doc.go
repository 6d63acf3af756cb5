// Package upgrade shows that what the last release stored is read and followed after an upgrade, through that release's own CLI.
// It needs the build tag upgrade: run make test-upgrade.
package upgrade
