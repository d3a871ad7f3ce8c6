package deploy

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/e2e"
)

func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func TestEveryLinkOfTheManualLeadsSomewhere(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	e2e.Must(t, err)
	link := regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`)
	code := regexp.MustCompile("(?s)```.*?```")
	for _, page := range append(pages, "../../README.md", "../../CHANGELOG.md", "../../services/cluster-health-api/README.md") {
		prose := code.ReplaceAllString(string(e2e.ReadFile(t, page)), "")
		for _, match := range link.FindAllStringSubmatch(prose, -1) {
			target := page
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			text, err := os.ReadFile(target)
			if err != nil || match[2] != "" && !slices.Contains(anchorsOf(string(text)), match[2]) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}
