package cli

import (
	"errors"
	"fmt"
	"io"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/config"
	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/safetext"
	"github.com/cluster-health/cluster-health/internal/secretfile"
	"github.com/cluster-health/cluster-health/internal/statuspage/atlassian"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

const maxExportBytes = 64 << 20

// ReadStatuspage reads files of Statuspage's JSON.
func ReadStatuspage(paths []string) (*atlassian.Export, error) {
	export := &atlassian.Export{}
	err := readEach(paths, func(_ string, text []byte) error { return export.Add(text) })
	return export, err
}

// readEach calls add with the name and the text of each file. The path - is a pipe.
func readEach(paths []string, add func(name string, text []byte) error) error {
	for _, path := range paths {
		name := safetext.Quote(path)
		if path == "-" {
			path = "/dev/stdin"
		}
		data, err := secretfile.ReadAtMost(path, maxExportBytes)
		switch {
		case errors.Is(err, secretfile.ErrTooLarge):
			err = errors.New("it is over the limit of 64 MiB; give it in parts, such as a file for each page of the API")
		case err != nil:
			err = fmt.Errorf("it cannot be read (%w); check the path", err)
		default:
			err = add(name, config.DecodeBOM(data))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// Import prints an export as a notices file, and to messages what it could not carry over.
// If the page could not use all of that file, it still prints it, so that it can be mended, and fails.
func Import(export *atlassian.Export, directory notices.Directory, out, messages io.Writer) error {
	drafts, warnings := export.Drafts(directory)
	text, err := yaml.Dump(drafts, yaml.WithLineWidth(-1))
	if err != nil {
		return err
	}
	_, err = out.Write(text)
	printWarnings(messages, "", warnings)
	fmt.Fprintf(messages, "Imported %s.\n", format.PlainCount(len(drafts), "notice"))

	faults := []error{err}
	for _, draft := range drafts {
		_, found := draft.Check(time.Time{})
		for _, fault := range found {
			faults = append(faults, fmt.Errorf("notice %s: %s: %s", safetext.Quote(draft.ID), fault.Field(), fault.Cause))
		}
	}
	if len(text) > config.MaxFileBytes {
		faults = append(faults, errors.New("the result is over the 1 MiB that NOTICES_FILE may have; cut off its end, which has the oldest notices, and post those on the desk"))
	}
	return errors.Join(faults...)
}
