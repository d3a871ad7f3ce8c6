package config

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"

	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

const (
	maxExpandedBytes = 4 << 20 // see expandedSize
	noticesVariable  = "NOTICES_FILE"
	noticeExample    = `[{id: api-errors, title: Errors on the API, updates: [{at: 2026-12-06T09:15:00Z, status: investigating, text: We are looking into it.}]}]`
)

// noticesFile is what one reading of NOTICES_FILE gave.
type noticesFile struct {
	data []byte
	err  error
}

// readNoticesFile reads the file without parsing it, which is cheap enough to do often.
func readNoticesFile(path string) (file noticesFile) {
	file.data, file.err = readFile(path, "JSON or YAML")
	return file
}

// equal reports whether two readings gave the same.
func (f noticesFile) equal(other noticesFile) bool {
	return bytes.Equal(f.data, other.data) && fmt.Sprint(f.err) == fmt.Sprint(other.err)
}

// parse returns the file's content, with what is amiss in its text. An empty file has neither notices nor faults.
// isKept means that a database has the past of each maintenance.
func (f noticesFile) parse(now time.Time, isKept bool) notices.Edition {
	doc, err := f.document()
	if err != nil {
		return f.unreadable(err)
	}
	var keptUntil time.Time
	if isKept {
		keptUntil = now
	}
	edition := notices.Edition{Text: f.data}
	var found findings
	if doc.root != nil {
		edition.Items = readNotices(doc, keptUntil, &found)
	}
	edition.Faults = found.faults
	for _, warning := range found.warnings {
		edition.Warnings = append(edition.Warnings, warning.Text)
	}
	return edition
}

// document returns the file as a list, which has no root if the file is empty.
func (f noticesFile) document() (doc document, err error) {
	err = f.err
	if err == nil {
		doc, err = parseDocument(f.data)
	}
	switch {
	case err != nil:
		return document{}, fmt.Errorf("%s: %w", noticesVariable, err)
	case doc.root == nil:
		return document{}, nil
	case doc.root.Kind != yaml.SequenceNode:
		return document{}, fmt.Errorf("%s, line %d: not a list; put the notices at the top level, each after a dash, or as in: %s", noticesVariable, doc.root.Line, noticeExample)
	case expandedSize(doc.root, 0) > maxExpandedBytes:
		return document{}, errors.New(noticesVariable + ": its aliases repeat over 4 MiB of text; remove old notices, or use fewer aliases")
	}
	return doc, nil
}

var idInText = regexp.MustCompile(`(?m)(?:^[ \t-]*|[{,]\s*)"?id"?[ \t]*:[ \t]*["']?([\pL\pN][^"',}#\r\n]*)`)

// unreadable returns the file as an edition that is no list. It has the ids that can be made out,
// since the slip is most likely in a new incident, and the page must not be green without that.
func (f noticesFile) unreadable(fault error) notices.Edition {
	var item notices.Item
	text, _, _ := decodeText(f.data)
	for _, match := range idInText.FindAllStringSubmatch(text, -1) {
		item.IDs = append(item.IDs, strings.TrimSpace(match[1]))
	}
	return notices.Edition{
		Text:         f.data,
		Items:        []notices.Item{item},
		IsUnreadable: true,
		Faults:       []error{fault},
	}
}

// expandedSize adds the rough size of a node to a count, with each alias as large as what it repeats.
// It stops early beyond maxExpandedBytes, since aliases can nest, or hold themselves.
func expandedSize(node *yaml.Node, count int) int {
	count += len(resolve(node).Value) + 16
	for _, child := range resolve(node).Content {
		if count > maxExpandedBytes {
			break
		}
		count = expandedSize(child, count)
	}
	return count
}

// readNotices reads each notice by itself, so that a fault in one costs no other.
func readNotices(doc document, keptUntil time.Time, found *findings) (items []notices.Item) {
	lines := map[string]int{} // by id
	for _, node := range doc.root.Content {
		var faults lineFaults
		notice, entry := readNotice(node, keptUntil, &faults)
		if line, isRepeat := lines[notice.ID]; isRepeat && notice.ID != "" {
			entry.refuse("id", notice.ID, fmt.Sprintf("is used on line %d too; give this notice an id of its own, or add its updates to that one", line))
		}
		lines[notice.ID] = notice.Line
		if faults == nil {
			items = append(items, notices.Item{Notice: &notice})
		} else {
			items = append(items, notices.Item{IDs: idsIn(node)})
		}

		for _, fault := range faults {
			found.fault(notices.PlaceInFile(notice.ID, fault.line), fault.err)
		}
		for _, slip := range findSlips(notice, entry) {
			found.warn(notices.PlaceInFile(notice.ID, slip.line), slip.err.Error())
		}
		if line := doc.damagedLine(node); line > 0 {
			found.warn(notices.PlaceInFile(notice.ID, line), damageWarning)
		}
	}
	return items
}

// idsIn returns the id of each notice in a node, at any depth, since a wrong indent can put one inside another.
func idsIn(node *yaml.Node) (ids []string) {
	node = resolve(node)
	isUpdate := node.Kind == yaml.MappingNode && object{node: node}.has("at") && !object{node: node}.has("title")
	for i, child := range node.Content {
		isID := node.Kind == yaml.MappingNode && !isUpdate && i%2 == 1 && node.Content[i-1].Value == "id"
		id := strings.TrimSpace(resolve(child).Value)
		if isID && id != "" {
			ids = append(ids, id)
		}
		ids = append(ids, idsIn(child)...)
	}
	return ids
}
