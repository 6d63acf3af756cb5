package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"time"

	"github.com/tablemount/tablemount/shared/auth"
	"github.com/tablemount/tablemount/shared/inspect"
	"github.com/tablemount/tablemount/shared/objectstore"
	"github.com/tablemount/tablemount/shared/postgres"
	"github.com/tablemount/tablemount/shared/record"
	"github.com/tablemount/tablemount/shared/refusal"
)

// VersionEntry is one version as callers see it.
type VersionEntry struct {
	Version       int       `json:"version"`
	Current       bool      `json:"current"`
	Bucket        string    `json:"bucket"`
	Key           string    `json:"key"`
	Size          int64     `json:"size"`
	SHA256        string    `json:"sha256,omitempty" doc:"The content's hash in hex, where it is known; of a presigned upload, as its sender gave it"`
	ModifiedAt    time.Time `json:"modified_at"`
	Author        string    `json:"author" doc:"Empty for a version written straight to S3"`
	ChangeSummary string    `json:"change_summary"`
	RepairOf      int       `json:"repair_of,omitempty" doc:"The version that this one corrects"`
	Gone          bool      `json:"gone" doc:"Whether the object was overwritten or deleted in S3"`
}

// VersionListing is a page of a file's trail, highest number first.
type VersionListing struct {
	Versions []VersionEntry `json:"versions"`
	Total    int            `json:"total"`
	record.Page
}

// Versions returns a file's trail.
func (f *Files) Versions(ctx context.Context, caller auth.Caller, ref Ref, page record.Page) (VersionListing, error) {
	file, err := f.Resolve(ctx, caller, ref)
	if err != nil {
		return VersionListing{}, err
	}
	listing := VersionListing{Versions: []VersionEntry{}, Total: file.LastNumber, Page: page.Bounded()}
	versions, err := f.DB.Versions(ctx, file.ID, listing.Page)
	for _, v := range versions {
		listing.Versions = append(listing.Versions, VersionEntry{
			Version: v.Number, Current: v.Number == file.Head, Bucket: v.Bucket, Key: v.Key, Size: v.Size, ModifiedAt: v.ModifiedAt,
			Author: v.Provenance.Author, ChangeSummary: ChangeSummary(v), RepairOf: v.Provenance.RepairOf, Gone: v.Gone,
			SHA256: v.Provenance.SHA256,
		})
	}
	return listing, err
}

// Current stands for the head where a version number is asked for.
const Current = 0

// Version returns a version whose content can still be read.
func (f *Files) Version(ctx context.Context, file record.File, number int) (record.Version, error) {
	if number == Current {
		if number = file.Head; number == 0 {
			return record.Version{}, Empty(file)
		}
	}
	version, err := f.DB.Version(ctx, file.ID, number)
	switch {
	case errors.Is(err, postgres.ErrNotFound):
		return version, NoSuchVersion(number)
	case err == nil && (version.Gone || version.MissingSince != nil):
		return version, Missing(version)
	}
	return version, err
}

// NoSuchVersion refuses a number that the file has not reached.
func NoSuchVersion(number int) error {
	return refusal.New(refusal.NotFound, "version_not_found", fmt.Sprintf("The file has no version %d.", number), "List its versions.")
}

// Empty refuses to read a file that has no version.
func Empty(file record.File) error {
	switch {
	case !file.MayBeEmpty():
		return NotFound()
	case file.IsSet() && file.Kind != record.Object:
		return refusal.New(refusal.Conflict, "no_version", "The folder has no files.", "Send some first.")
	case file.ReadyMarker != "":
		return refusal.New(refusal.Conflict, "no_version", fmt.Sprintf("No object in the folder matches %q and has a %q that is no older in its folder or above.", file.Match, file.ReadyMarker),
			"Wait for the job to finish, or leave `ready_marker` out.")
	case !file.IsDropFolder():
		return refusal.New(refusal.Conflict, "no_version", fmt.Sprintf("S3 has nothing at %q any more.", file.Location()), "Put the file there again first.")
	}
	return refusal.New(refusal.Conflict, "no_version", fmt.Sprintf("No object in the drop folder matches %q.", file.Match),
		"Put a matching file there first.")
}

// Missing refuses to read a version whose object S3 no longer holds.
func Missing(v record.Version) error {
	return refusal.New(refusal.NotFound, "version_gone", fmt.Sprintf("Version %d was overwritten or deleted in S3.", v.Number),
		"Use another version, or write the file again.")
}

// ObjectOf returns the state of the key that a version stands for.
func ObjectOf(v record.Version) objectstore.Object {
	return objectstore.Object{Bucket: v.Bucket, Key: v.Key, ETag: v.ETag, Size: v.Size, ModifiedAt: v.ModifiedAt}
}

// Source returns a version for reading, or objectstore.ErrChanged when S3 has moved on.
func (f *Files) Source(ctx context.Context, file record.File, v record.Version) (objectstore.Source, error) {
	if err := cmp.Or(f.requireGrant(file), RequireSingle(file)); err != nil {
		return objectstore.Source{}, err
	}
	source, err := f.Open(ctx, ObjectOf(v), false)
	if specificType(source.MediaType) == "" && inspect.VersionName(file.Name, source.Object.Name()) == file.Name {
		source.MediaType = file.ContentType
	}
	return source, err
}

// specificType returns the media type, or "" for those that clients send when they know nothing.
func specificType(contentType string) string {
	mediaType, _, err := mime.ParseMediaType(contentType)
	switch {
	case err != nil, len(mediaType) > 255, mediaType == "application/octet-stream", mediaType == "binary/octet-stream",
		mediaType == "application/x-www-form-urlencoded":
		return ""
	}
	return mediaType
}
