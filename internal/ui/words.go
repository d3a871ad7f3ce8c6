package ui

import (
	"html/template"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
	"github.com/cluster-health/cluster-health/internal/locale"
)

// words returns the functions with which a template writes in a language.
// An argument of say or plural may be markup, such as a time. The texts themselves have none, which a test of the catalogues checks.
func words(l locale.Locale) template.FuncMap {
	return template.FuncMap{
		"locale": func() locale.Locale { return l },
		"say": func(text string, args ...any) template.HTML {
			return template.HTML(l.Say(text, escaped(args)...))
		},
		"plural": func(one, other string, count int, args ...any) template.HTML {
			return template.HTML(l.Plural(one, other, count, escaped(args)...))
		},
		"time": func(at int64) template.HTML { return timeElement("", at, l.Time(at)) },
		"period": func(from, to int64) template.HTML {
			return timeElement("", from, l.Time(from)) + " – " + timeElement(` class="end"`, to, l.End(from, to))
		},
		"months": func() string { return strings.Join(l.ShortMonths(), " ") },
	}
}

func escaped(args []any) []any {
	safe := make([]any, len(args))
	for i, arg := range args {
		safe[i] = arg
		_, isMarkup := arg.(template.HTML)
		if !isMarkup {
			safe[i] = template.HTMLEscaper(arg)
		}
	}
	return safe
}

// timeElement returns a time that the script can put in the reader's zone.
func timeElement(attributes string, at int64, text string) template.HTML {
	return template.HTML(`<time` + attributes + ` datetime="` + format.RFC3339(at) + `">` + template.HTMLEscapeString(text) + `</time>`)
}
