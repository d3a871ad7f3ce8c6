// Package locale writes texts, times and figures in a reader's language.
//
// As with gettext, the code has each text in English, and that is its key in the catalogue of any other language.
// So give Say and Plural their texts as literals: a test finds them there and in the templates, and holds each catalogue to them.
package locale

import (
	"embed"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/feature/plural"
	"golang.org/x/text/language"
)

//go:embed catalogues
var catalogues embed.FS

// catalogue is the file of one language.
type catalogue struct {
	// Figures has what takes the place of each mark and unit in a number that package format has written.
	Figures map[string]string `yaml:"figures"`
	// Texts has each translation by its English. Both forms of a plural are texts of their own.
	Texts map[string]string `yaml:"texts"`
}

// Locale is a language and a time zone. Its zero value is English in UTC. It never changes, so copies can share it.
type Locale struct {
	code    string
	tag     language.Tag
	texts   map[string]string
	figures *strings.Replacer
	zone    *time.Location
}

// English returns the locale of all that programs read, and of the pages for operators.
func English() Locale { return Locale{} }

// languages returns the codes that Load takes.
func languages() []string { return []string{"en", "de", "fr", "es", "ja"} }

// Load returns the locale of a language, in UTC.
func Load(code string) (Locale, error) {
	switch {
	case code == "en":
		return English(), nil
	case !slices.Contains(languages(), code):
		return Locale{}, errors.New("is not a language of the page; write one of " + strings.Join(languages(), ", "))
	}
	text, _ := catalogues.ReadFile("catalogues/" + code + ".yaml") // It is embedded.
	var c catalogue
	err := yaml.Unmarshal(text, &c)
	var pairs []string
	for english, own := range c.Figures {
		pairs = append(pairs, english, own)
	}
	return Locale{
		code:    code,
		tag:     language.Make(code),
		texts:   c.Texts,
		figures: strings.NewReplacer(pairs...),
	}, err
}

// In returns the locale with its times in a zone.
func (l Locale) In(zone *time.Location) Locale {
	l.zone = zone
	return l
}

// IsEnglish reports whether nothing is translated.
func (l Locale) IsEnglish() bool { return l.code == "" }

// Language returns the code of the language, such as "de".
func (l Locale) Language() string {
	if l.IsEnglish() {
		return "en"
	}
	return l.code
}

// Say translates a text, and puts an argument in place of each %s.
func (l Locale) Say(text string, args ...any) string {
	if len(args) == 0 {
		return l.translate(text)
	}
	return fmt.Sprintf(l.translate(text), args...)
}

// Plural is Say for a text whose first argument is a count, in the form that the language has for that count.
func (l Locale) Plural(one, other string, count int, args ...any) string {
	isOne := count == 1
	if !l.IsEnglish() {
		isOne = plural.Cardinal.MatchPlural(l.tag, count, 0, 0, 0, 0) == plural.One
	}
	text := other
	if isOne {
		text = one
	}
	return fmt.Sprintf(l.translate(text), append([]any{l.Number(count)}, args...)...)
}

func (l Locale) translate(text string) string {
	translation, found := l.texts[text]
	if !found {
		return text
	}
	return translation
}
