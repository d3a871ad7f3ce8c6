package main

import (
	"bytes"
	_ "embed" // for the sample files
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/template"
	"time"
)

var (
	//go:embed groups.yaml
	sampleGroups []byte
	//go:embed notices.yaml.tmpl
	sampleNotices string
)

// writeFiles writes the groups and the notices into a folder. The notices have the dates of the fleet's outages.
func writeFiles(dir string, f *fleet) (groupsFile, noticesFile string, err error) {
	date := func(day int) string { return f.start.AddDate(0, 0, day).Format(time.DateOnly) }
	var notices bytes.Buffer
	err = template.Must(template.New("").Funcs(template.FuncMap{"date": date}).Parse(sampleNotices)).
		Execute(&notices, map[string]string{"Now": time.Now().UTC().Format(time.RFC3339)})
	groupsFile = filepath.Join(dir, "groups.yaml")
	noticesFile = filepath.Join(dir, "notices.yaml")
	return groupsFile, noticesFile, errors.Join(
		err,
		os.WriteFile(groupsFile, sampleGroups, 0o600),
		os.WriteFile(noticesFile, notices.Bytes(), 0o600),
	)
}

// printNoticeFaults prints what the service's log says about bad edits, from a position on, and returns how far it has read.
func printNoticeFaults(log string, from int) (end int) {
	end = strings.LastIndex(log, "\n") + 1
	for text := range strings.Lines(log[from:end]) {
		var line struct{ Msg, Error, Warning string }
		if json.Unmarshal([]byte(text), &line) == nil && strings.HasPrefix(line.Msg, "notices") && line.Error+line.Warning != "" {
			fmt.Println(line.Error + line.Warning)
		}
	}
	return end
}
