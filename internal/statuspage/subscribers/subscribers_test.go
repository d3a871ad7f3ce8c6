package subscribers

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/cluster-health/cluster-health/internal/statuspage/atlassian"
	"github.com/cluster-health/cluster-health/internal/statuspage/notices"
)

func TestOnlyOnePlainAddressIsTaken(t *testing.T) {
	for text, want := range map[string]string{
		" Ann@Example.COM\u00a0":                 "ann@example.com",
		"o'neil+status@bücher.example":           "o'neil+status@xn--bcher-kva.example",
		"Buy now <ann@example.com>":              "ann@example.com",
		"mailto:ann@example.com":                 "ann@example.com",
		"ann@example.com\r\nBcc: b@example.com":  "",
		"ann@example.com, b@example.com":         "",
		`"buy now"@example.com`:                  "",
		`"a@example.org"@example.com`:            "",
		"b%example.org@example.com":              "",
		"=?utf-8?q?buy=20now?=@example.com":      "",
		"ann@[127.0.0.1]":                        "",
		"ann@127.0.0.1":                          "",
		"root@localhost":                         "",
		"\u212aim@example.com":                   "",
		strings.Repeat("a", 65) + "@example.com": "",
	} {
		got, ok := ParseAddress(text)
		if ok != (want != "") || ok && got != want {
			t.Errorf("%q gives %q and %v, want %q", text, got, ok, want)
		}
	}
}

func TestTablesAsSpreadsheetsSaveThem(t *testing.T) {
	const both = "a@example.com b@example.com"
	for text, want := range map[string]string{
		"a@example.com\rb@example.com":                                                                                   both,
		"a@example.com, b@example.com":                                                                                   both,
		"Ann,a@example.com\n\nBo,B@example.com\n,\n":                                                                     both,
		"Name;E-Mail-Adresse\r\n\"M\xfcller; Ann\";a@example.com\r\nBo, B;b@example.com\r\n":                             both,
		"sep=;\nOwner;Email\nc@example.com;a@example.com\n;b@example.com":                                                both,
		"Our customers\t\nName\tEmail address\n\ta@example.com\nBo\tb@example.com":                                       both,
		"Kontakt,Betreuer\na@example.com,c@example.com":                                                                  "several columns",
		"Owner email,Their email\nc@example.com,a@example.com":                                                           "several columns",
		"Owner,Email address (work)\nc@example.com,a@example.com":                                                        "a@example.com",
		"Exported by c@example.com\nemail,quarantined_at\na@example.com,\nb@example.com,2026-01-01":                      "a@example.com 1 quarantined",
		"b.example.com\na@example.com":                                                                                   "a@example.com f, line 1",
		"email\na@example.com\nA@example.com\nnone\nb@example":                                                           "a@example.com 1 repeated f, line 4 f, line 5",
		"mode,email,quarantined_at\nemail,a@example.com,\nsms,,\nwebhook,b@example.com,\nemail,c@example.com,2026-01-01": "a@example.com 1 quarantined 2 other",
		"email,rows\na@example.com,API\nb@example.com,":                                                                  "b@example.com f, line 2",
		"name\nAnn":                             "it has no address",
		"email\n\"a@example.com\nb@example.com": "it is not CSV",
	} {
		var list List
		err := list.AddCSV("f", text)
		var got []string
		for _, s := range list.Subscribers {
			got = append(got, s.Address)
		}
		for _, count := range []struct {
			n    int
			kind string
		}{{list.Repeated, "repeated"}, {list.Quarantined, "quarantined"}, {list.OtherKinds, "other"}} {
			if count.n > 0 {
				got = append(got, fmt.Sprint(count.n, " ", count.kind))
			}
		}
		for _, fault := range list.Faults {
			got = append(got, strings.Split(fault, ":")[0])
		}
		if err == nil && strings.Join(got, " ") != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %q and %v, want %s", text, got, err, want)
		}
	}
}

func TestAnExportIsNoFormulaAndComesBackWhole(t *testing.T) {
	want := []Subscriber{
		{Address: "=1+1@example.com"},
		{Address: "b@example.com", Rows: []notices.Target{{Group: "", Name: "a;=1,\"\n"}, {Group: "Büro"}}},
	}
	var text strings.Builder
	var got List
	if WriteCSV(&text, want) != nil || got.AddCSV("f", text.String()) != nil || !reflect.DeepEqual(got.Subscribers, want) {
		t.Errorf("%s gives %+v", &text, got)
	}
	if strings.Contains(text.String(), "\n=") || strings.Contains(text.String(), ";=") {
		t.Errorf("a formula in %s", &text)
	}
}

func FuzzAddCSV(f *testing.F) {
	f.Add("Name;E-Mail;rows\r\nAnn;a@example.com;\"[{\"\"group\"\":\"\"A\"\"}]\"\r\n")
	f.Add("'=a@example.com, Bo <b@bücher.example>")
	f.Fuzz(func(t *testing.T, text string) {
		var list, again List
		if list.AddCSV("f", text) != nil || list.Subscribers == nil {
			return
		}
		var exported strings.Builder
		if WriteCSV(&exported, list.Subscribers) != nil || again.AddCSV("f", exported.String()) != nil || !reflect.DeepEqual(again.Subscribers, list.Subscribers) {
			t.Errorf("%+v comes back as %+v", list, again)
		}
	})
}

func FuzzStatuspageJSON(f *testing.F) {
	f.Add(`[{"mode": "email", "email": "A@example.com", "components": ["c"]}, {"mode": "sms"}, {"email": "a@example.com", "components": [{"id": "d"}]}]
		{"components": [{"id": "c", "name": "API", "status": "operational"}, {"id": "d", "name": "Services", "status": "operational"}]}`)
	f.Add(`[{"email": "=b@bücher.example", "components": ["unknown"]}, {"email": "c@example.com", "quarantined_at": "2026-01-01"}, {"email": "none"}]`)
	directory := notices.Directory{{Header: "Services", Listed: []notices.Row{{Name: "api", Title: "API"}}}}
	f.Fuzz(func(t *testing.T, text string) {
		export := atlassian.Export{TakesSubscribers: true}
		if export.Add([]byte(text)) != nil {
			return
		}
		entries, _ := export.Subscribers(directory)
		var list List
		for _, entry := range entries {
			list.Add(Entry(entry))
		}
		counted := len(list.Subscribers) + list.Quarantined + list.OtherKinds + list.Repeated + len(list.Faults)
		if counted != len(entries) {
			t.Errorf("%d entries give %+v", len(entries), list)
		}
		for _, s := range list.Subscribers {
			address, isAddress := ParseAddress(s.Address)
			rows, err := ParseRows(FormatRows(s.Rows))
			if !isAddress || address != s.Address || err != nil || !reflect.DeepEqual(rows, s.Rows) {
				t.Errorf("%+v comes back as %q and %+v", s, address, rows)
			}
		}
	})
}
