package locale

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

const quoted = `"(?:[^"\\]|\\.)*"`

// textsInUse returns each text that the code and the templates give to Say or Plural.
func textsInUse(t *testing.T) map[string]bool {
	call := regexp.MustCompile(`(?:\.Say\(|\.Plural\(|[{(](?:- )?(?:\$\w+ := )?(?:say|plural) )(` + quoted + `)?`)
	other := regexp.MustCompile(`(?:\.Plural\(|plural )` + quoted + `,? (` + quoted + `)`)
	texts := map[string]bool{}
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		isSource := slices.Contains([]string{".go", ".html", ".txt"}, filepath.Ext(path)) && !strings.HasSuffix(path, "_test.go")
		if !isSource || path == "../ui/words.go" { // That passes on the texts of the templates.
			return nil
		}
		source, err := os.ReadFile(path)
		for _, match := range append(call.FindAllStringSubmatch(string(source), -1), other.FindAllStringSubmatch(string(source), -1)...) {
			text, err := strconv.Unquote(match[1])
			if err != nil {
				t.Errorf("%s has a text that is no literal", path)
			}
			texts[text] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for month := time.January; month <= time.December; month++ {
		texts[month.String()] = true
	}
	for _, name := range append(English().ShortMonths(), English().ShortWeekdays()...) {
		texts[name] = true
	}
	return texts
}

func load(t *testing.T, code string) Locale {
	l, err := Load(code)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestEachCatalogueHasEveryTextAndNoOther(t *testing.T) {
	texts := textsInUse(t)
	for _, code := range languages()[1:] {
		l := load(t, code)
		for _, text := range slices.Sorted(maps.Keys(texts)) {
			if l.texts[text] == "" {
				t.Errorf("%s lacks %q", code, text)
			}
		}
		for text := range l.texts {
			if !texts[text] {
				t.Errorf("%s has %q, which nothing says", code, text)
			}
		}
	}
}

func TestEachTranslationShowsEveryArgumentAndHasNoMarkup(t *testing.T) {
	texts := textsInUse(t)
	for _, code := range languages() {
		l := load(t, code)
		for text := range texts {
			var args []any
			for n := range strings.Count(text, "%s") {
				args = append(args, fmt.Sprint("§", n))
			}
			got := l.Say(text, args...)
			isAmiss := strings.ContainsAny(got, `%<>&"`) || strings.Count(got, "§") != len(args)
			if isAmiss || slices.ContainsFunc(args, func(arg any) bool { return !strings.Contains(got, arg.(string)) }) {
				t.Errorf("%s has %q for %q", code, got, text)
			}
		}
	}
}

func TestNoTextHasAWordOfOurs(t *testing.T) {
	ours := regexp.MustCompile(`(?i)\b(rows?|retired?|stale|rounds?|fetched|store|query|readings?|neither up)\b`)
	for text := range textsInUse(t) {
		if ours.MatchString(text) {
			t.Errorf("customers read %q", text)
		}
	}
}

func TestDatesFiguresAndPlurals(t *testing.T) {
	at := time.Date(2026, 3, 1, 9, 4, 0, 0, time.UTC).Unix()
	tokyo, _ := time.LoadLocation("Asia/Tokyo")
	for code, want := range map[string]string{
		"en": "1 Mar 2026, 09:04 UTC | 18:05 JST | March 2026 | 99.95% | 1 d 1 h 1 min | 59 s | 0 components, 1 component, 12,000 components",
		"de": "1. März 2026, 09:04 UTC | 18:05 JST | März 2026 | 99,95 % | 1 Tg. 1 Std. 1 Min. | 59 Sek. | 0 Komponenten, 1 Komponente, 12.000 Komponenten",
		"fr": "1 mars 2026, 09:04 UTC | 18:05 JST | mars 2026 | 99,95 % | 1 j 1 h 1 min | 59 s | 0 composant, 1 composant, 12 000 composants",
		"es": "1 mar 2026, 09:04 UTC | 18:05 JST | marzo de 2026 | 99,95 % | 1 d 1 h 1 min | 59 s | 0 componentes, 1 componente, 12.000 componentes",
		"ja": "2026年3月1日 09:04 UTC | 18:05 JST | 2026年3月 | 99.95% | 1日 1時間 1分 | 59秒 | 0件のコンポーネント、1件のコンポーネント、12,000件のコンポーネント",
	} {
		l := load(t, code)
		var counts []string
		for _, n := range []int{0, 1, 12_000} {
			counts = append(counts, l.Plural("%s component", "%s components", n))
		}
		got := strings.Join([]string{l.Time(at), l.In(tokyo).End(at, at+60), l.Month(at), l.Target(0.9995), l.Duration(90_061), l.Duration(59), l.List(counts)}, " | ")
		if strings.NewReplacer("\u00a0", " ", "\u202f", " ").Replace(got) != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
