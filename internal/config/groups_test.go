package config

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cluster-health/cluster-health/internal/safetext"
)

func loadFile(t *testing.T, content string, variables ...string) (Config, error) {
	path := filepath.Join(t.TempDir(), "groups") // no extension to go by
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return load(append(variables, "GROUPS=", "GROUPS_FILE="+path)...)
}

func inUTF16(order binary.AppendByteOrder, text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		out = order.AppendUint16(out, unit)
	}
	return string(out)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := plainGroups("Büro 🚨", "up{a=~\"x/\\\\d\"}\n# why\n", "1.10", "up", "1.10", "up")
	for format, text := range map[string]string{
		"JSON": "[\n\t" + `["Büro \ud83d\udea8", "up{a=~\"x\/\\\\d\"}\n# why\n"],` + "\n\t" +
			`{"query": "up", "header": "1.10"}, ["1.10", "up"]` + "\n]\n",
		"YAML": "# groups\n---\n- header: Büro 🚨\n  query: |\n    up{a=~\"x/\\\\d\"}\n    # why\n- &again [1.10, up]\n- *again\n---\n",
	} {
		crlf := strings.ReplaceAll(text, "\n", "\r\n")
		for saved, content := range map[string]string{
			"plain":        text,
			"BOM and CRLF": "\ufeff" + crlf,
			"UTF-16LE":     inUTF16(binary.LittleEndian, "\ufeff"+crlf),
			"UTF-16BE":     inUTF16(binary.BigEndian, "\ufeff"+text),
		} {
			cfg, err := loadFile(t, content)
			if diff := cmp.Diff(want, cfg.Groups, cmpopts.IgnoreFields(Group{}, "Review")); err != nil || diff != "" {
				t.Errorf("%s, %s: %v\n%s", format, saved, err, diff)
			}
		}
	}
}

func TestUTF16WithNoByteOrderMarkIsRefused(t *testing.T) {
	const want = "as UTF-16 with no byte order mark has; save it as UTF-8"
	for _, order := range []binary.AppendByteOrder{binary.LittleEndian, binary.BigEndian} {
		_, err := loadFile(t, inUTF16(order, `[["A", "up"]]`))
		wantFaults(t, err, want)
		_, _, err = parseNotices(t, inUTF16(order, noticesYAML))
		wantFaults(t, err, want)
		_, err = load("STATUS_PAGE=true", "PAGE_CSS_FILE="+fileWith(t, inUTF16(order, "h1 {}")))
		wantFaults(t, err, want)
	}
}

func TestBadGroupsInEitherPlace(t *testing.T) {
	for text, want := range map[string][]string{
		`[{"header": "A", "querry": "up"}]`:               {`line 1, group "A" (#1): unknown key "querry"`, `the key "query" is missing`},
		`[{"Header": "A", "query": "up"}]`:                {`unknown key "Header"`, `the key "header" is missing`},
		`[{"header": "A", "query": "up", "query": "up"}]`: {`the key "query" comes twice`},
		`[["A", "up", "down"], []]`:                       {`group "A" (#1): a pair needs 2 items and this has 3`, "group #2: a pair needs 2 items and this has 0"},
		`["A", "up"]`:                                     {"group #1: neither a [header, query] pair nor", "group #2: neither"},
		`[null]`:                                          {"group #1: neither"},
		`[[null, {}], [[], ["up"]]]`:                      {"#1: the query is not text", `#1: the key "header" is missing`, "#2: the header is not text", "#2: the query is not text"},
		`[["A", " \n"]]`:                                  {`the key "query" is empty`},
		`[]`:                                              {"the list of groups is empty"},
		`{"groups": [["A", "up"]]}`:                       {"not a list"},
		`null`:                                            {"the list of groups is empty"},
		"[\n  [\"ü\" \"up\"]]":                            {"JSON (line 2, column 8: "},
		`[["A", "up"]] ]`:                                 {"JSON (line 1, column 15: invalid character ']' after top-level value)"},
		`[["A", "up"]`:                                    {"JSON (line 1, column 13: unexpected EOF)"},
		strings.Repeat("[", 100_000):                      {"exceeded max depth"},
		`[["A", "up"], ["B", "rate(up[$__interval])"]]`:     {`group "B" (#2): the query has a left-over Grafana variable`},
		`[["A", "` + strings.Repeat("(", 1_000_000) + `"]]`: {`group "A" (#1): the query has 1000000 bytes, over the limit of 16 KiB`},
		"[[\"A\", \"up{city='Z\xfcrich'}\"]]":               {"the query has a byte that is not UTF-8"},
		"\ufeff[[\"A\", \"up{city='Z\xfcrich'}\"]]":         {"the query has a byte that is not UTF-8"},
	} {
		_, err := load("GROUPS=" + text)
		wantFaults(t, err, want...)
		_, err = loadFile(t, text)
		wantFaults(t, err, want...)
	}
}

func TestBadVariable(t *testing.T) {
	for text, want := range map[string]string{
		`'[["A", "up"]]'`:        "GROUPS: starts with a quote",
		`1000`:                   "GROUPS: holds a number, which is what $GROUPS gives in bash; type env GROUPS='",
		`- [A, up]`:              "GROUPS: not JSON",
		`[["A", "up{job="x"}"]]`: `with \" for each quote in a query`,
	} {
		_, err := load("GROUPS=" + text)
		wantFaults(t, err, want)
	}
	_, err := load("GROUPS_FILE=groups.yaml")
	wantFaults(t, err, "GROUPS: GROUPS_FILE is set too")
}

func TestBadFile(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "GROUPS_FILE: the list of groups is empty",
		"# nothing yet\n":                        "GROUPS_FILE: the list of groups is empty",
		"- [A, up]\n---\n- [B, up]\n":            "line 2: a second document starts",
		"- header: A\n\tquery: up\n":             "GROUPS_FILE: bad YAML (line 2: ",
		"- [A, up]\n- header:\n  query: up\n":    `GROUPS_FILE, line 2, group #2: the key "header" is missing or has no value`,
		"- header: A\n  query: {job=\"x\"}\n":    "the query is not text; write it in quotes",
		"- [!!binary /w==, up]\n":                "the header is not text",
		"- [!secret A, up]\n":                    "the header is not text",
		"// note\n[\n{\"header\": \"A\"}]":       "neither JSON (line 1, column 1: invalid character '/'",
		"```\n- [A, up]\n```\n":                  "neither JSON (line 1, column 1: invalid character '`'",
		"{\"header\": \"A\"]":                    "neither JSON (line 1, column 15: ",
		"- header:\u00a0A\n  query: up\n":        "bad YAML: line 1, column 10 has a no-break or other special space (U+00A0)",
		"-\u202fheader: A\n  query: up\n":        "line 1, column 2 has a no-break or other special space (U+202F)",
		"- header: A\u00a0B\n \u00a0query: up\n": "line 2, column 2 has a no-break",
		"- &loop [A, *loop]\n":                   "the query is not text",
	} {
		_, err := loadFile(t, text)
		wantFaults(t, err, want)
	}
	for path, want := range map[string]string{
		filepath.Join(t.TempDir(), "absent"): "cannot be read (no such file or directory)",
		t.TempDir():                          "cannot be read (is a directory)",
	} {
		_, err := load("GROUPS=", "GROUPS_FILE="+path)
		wantFaults(t, err, want)
	}
}

func TestBadYAMLIsPlacedOnItsLine(t *testing.T) {
	const sound = "- header: A\n  query: 'avg by (node)\n    (up)'\n"
	for fault, line := range map[string]int{
		"- header: B\n  query: {job=\"x\"} == 1\n": 2,
		"- header: B\n query: up\n":                2,
		"- header: EU: nodes\n  query: up\n":       1,
		"- header: *unknown\n":                     1,
		"- header: B\n  query: \x01\n":             2,
	} {
		for before := range 3 {
			_, err := loadFile(t, strings.Repeat(sound, before)+fault+sound)
			wantFaults(t, err, fmt.Sprintf("bad YAML (line %d: ", 3*before+line))
		}
	}
	_, err := loadFile(t, sound+"- header: B\n  query: \"up\n"+sound)
	wantFaults(t, err, "while scanning a quoted scalar from line 5")
}

func TestSizeLimitsAreExact(t *testing.T) {
	padded := func(text string, size int) string { return text + strings.Repeat(" ", size-len(text)) }
	if _, err := loadFile(t, padded(`[["A", "`+padded("up", 16<<10)+`"]]`, 1<<20)); err != nil {
		t.Error(err)
	}
	_, err := loadFile(t, padded(`[["A", "up"]]`, 1<<20+1))
	wantFaults(t, err, "over the limit of 1 MiB")
	_, err = loadFile(t, `[["A", "`+padded("up", 16<<10+1)+`"]]`, "QUERY_SYNTAX_CHECK=false")
	wantFaults(t, err, "over the limit of 16 KiB")
}

func TestSyntaxCheckCanBeSkipped(t *testing.T) {
	cfg := mustLoad(t, "QUERY_SYNTAX_CHECK=false", `GROUPS=[["A", "histogram_count(m)"]]`)
	if want := plainGroups("A", "histogram_count(m)"); !reflect.DeepEqual(cfg.Groups, want) {
		t.Errorf("groups = %+v", cfg.Groups)
	}
}

func TestWarningsNameTheGroup(t *testing.T) {
	cfg := mustLoad(t, fmt.Sprintf(`GROUPS=[["", %q], ["Z%srich", %[1]q], ["Now", "avg by (node) (up)"]]`, soundQuery, "\xfc\xfd"))
	want := []string{`(#2): the text has a byte that is not UTF-8`, `GROUPS, line 1, group "Now" (#3): the query reads only isolated moments`}
	if !slices.EqualFunc(cfg.Warnings, want, func(got Warning, part string) bool { return strings.Contains(got.Text, part) }) || cfg.Groups[1].Header != "Z\ufffd\ufffdrich" {
		t.Errorf("warnings %q, groups %+v", cfg.Warnings, cfg.Groups)
	}
}

// FuzzGroups holds that a file is refused in printable words, or gives groups that are whole and valid text.
func FuzzGroups(f *testing.F) {
	f.Add([]byte(`[["A", "` + soundQuery + `"], {"header": "B", "query": "up", "window": "1m", "target": 0.9, "current": "up"}]`))
	f.Add([]byte("\xef\xbb\xbf- &a {header: A, query: up}\r\n- *a\r\n- header: !!str 1\n  query: |\n    up\n"))
	f.Add([]byte("\xff\xfe[\x00]\x00"))
	f.Add([]byte(`[["A", "up{a=\"\\n\"} * 1"], {"header": "B", "query": "up", "description": "C", "retireAfter": "2d", "rows": [{"name": "a", "title": "A", "target": 0.5}]}]`))
	path := filepath.Join(f.TempDir(), "groups")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := load("GROUPS=", "GROUPS_FILE="+path, "STATUS_PAGE=true")
		lines := strings.Split(fmt.Sprint(err), "\n")
		for _, warning := range cfg.Warnings {
			lines = append(lines, warning.Text, warning.Try)
		}
		for _, line := range lines {
			if line != safetext.Printable(line) {
				t.Errorf("not printable: %q", line)
			}
		}
		if err == nil && len(cfg.Groups) == 0 {
			t.Error("no groups, and no error")
		}
		for _, group := range cfg.Groups {
			if !utf8.ValidString(group.Header+group.Query) || group.Query == "" || group.Page.Window < time.Second || group.Page.Target <= 0 {
				t.Errorf("got %+v", group)
			}
		}
	})
}
