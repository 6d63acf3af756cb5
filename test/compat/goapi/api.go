package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"go/token"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/gcexportdata"
	"golang.org/x/tools/go/packages"
)

// load returns the packages that a program outside these modules may import.
func load(modules ...string) (api []*types.Package, err error) {
	for _, dir := range modules {
		// Listed first, so that no program and no test suite is compiled.
		listed, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedFiles | packages.NeedModule}, "./...")
		if err != nil {
			return nil, err
		}
		var paths []string
		for _, p := range listed {
			if len(p.GoFiles) > 0 && promised(p.Name, strings.TrimPrefix(p.PkgPath, p.Module.Path)) {
				paths = append(paths, p.PkgPath)
			}
		}
		loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, paths...)
		if err != nil {
			return nil, err
		}
		for _, p := range loaded {
			if len(p.Errors) > 0 {
				return nil, fmt.Errorf("%s does not build: %w", p.PkgPath, p.Errors[0])
			}
			api = append(api, p.Types)
		}
	}
	slices.SortFunc(api, func(a, b *types.Package) int { return strings.Compare(a.Path(), b.Path()) })
	return api, nil
}

func promised(name, pathInModule string) bool {
	return name != "main" && !strings.HasPrefix(pathInModule+"/", "/test/") && !strings.Contains(pathInModule+"/", "/internal/")
}

// breaks says how a program written against one API would fail to build against a later one.
func breaks(before, after []*types.Package) (found []string) {
	for _, was := range before {
		at := slices.IndexFunc(after, func(p *types.Package) bool { return p.Path() == was.Path() })
		if at < 0 {
			found = append(found, was.Path()+": removed")
			continue
		}
		for _, change := range apidiff.Changes(was, after[at]).Changes {
			if !change.Compatible {
				found = append(found, was.Path()+": "+change.Message)
			}
		}
	}
	return found
}

// encode writes a zip with a file for each package, in x/tools' own export format, which go.mod pins.
// It leaves out positions, which would name the folders of whoever recorded it.
func encode(api []*types.Package) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, p := range api {
		file, err := archive.Create(p.Path())
		if err == nil {
			err = gcexportdata.Write(file, token.NewFileSet(), p)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Path(), err)
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}

func decode(encoded []byte) (api []*types.Package, err error) {
	archive, err := zip.NewReader(bytes.NewReader(encoded), int64(len(encoded)))
	if err != nil {
		return nil, err
	}
	for _, file := range archive.File {
		content, err := file.Open()
		if err != nil {
			return nil, err
		}
		p, err := gcexportdata.Read(content, token.NewFileSet(), map[string]*types.Package{}, file.Name)
		content.Close()
		if err != nil {
			return nil, err
		}
		api = append(api, p)
	}
	return api, nil
}
