package subscribers

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/cluster-health/cluster-health/internal/format"
)

// WriteCSV writes a list that AddCSV reads back.
func WriteCSV(w io.Writer, all []Subscriber) error {
	records := [][]string{{"email", "rows", "since"}}
	for _, s := range all {
		records = append(records, []string{format.Cell(s.Address), cellOfRows(s), format.RFC3339(s.Since)})
	}
	return csv.NewWriter(w).WriteAll(records)
}

// cellOfRows escapes the semicolons, at which a spreadsheet may start a cell, and so a formula.
func cellOfRows(s Subscriber) string { return strings.ReplaceAll(FormatRows(s.Rows), ";", `\u003b`) }

var (
	plainHeading  = regexp.MustCompile(`(?i)^e?.?mail.?(add?resse?)?$`)
	likelyHeading = regexp.MustCompile(`(?i)^[^@]*\be?mail\b[^@]*$`)
	// guarded matches the quote that format.Cell has put before an address.
	guarded = regexp.MustCompile(`^'([=+-])`)
)

// record is the cells of one line.
type record struct {
	line  int
	cells []string
}

func (r record) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

// columnOf returns the place of a heading, in any letter case, or else -1.
func (r record) columnOf(heading string) int {
	return slices.IndexFunc(r.cells, func(cell string) bool { return strings.EqualFold(cell, heading) })
}

func (r record) countAddresses() (count int) {
	for _, cell := range r.cells {
		_, isAddress := ParseAddress(cell)
		if isAddress {
			count++
		}
	}
	return count
}

func (r record) entry(file, address string) Entry {
	return Entry{Place: fmt.Sprintf("%s, line %d", file, r.line), Address: guarded.ReplaceAllString(address, "$1")}
}

// AddCSV takes in a table. If no heading names the column of addresses, it takes every address in it.
func (l *List) AddCSV(file, text string) error {
	records, err := readTable(text)
	if err != nil {
		return err
	}
	first := slices.IndexFunc(records, func(r record) bool { return r.countAddresses() > 0 })
	if first < 0 {
		return errors.New("it has no address; give Statuspage's JSON of subscribers, or a table that is saved as CSV")
	}
	top, addressColumn := findHeading(records[:first])
	if top < 0 {
		// The line above the first address may be headings, and one column may then be of other people.
		if first > 0 && slices.ContainsFunc(records, func(r record) bool { return r.countAddresses() > 1 }) {
			return errors.New("several columns have addresses; give that of the subscribers the heading email")
		}
		l.addBare(file, records)
		return nil
	}
	headings := records[top]
	modeColumn := headings.columnOf("mode")
	quarantineColumn := headings.columnOf("quarantined_at")
	rowsColumn := headings.columnOf("rows")
	for _, r := range records[top+1:] {
		entry := r.entry(file, r.cell(addressColumn))
		entry.Mode = r.cell(modeColumn)
		entry.IsQuarantined = r.cell(quarantineColumn) != ""
		entry.Rows, err = ParseRows(r.cell(rowsColumn))
		if err != nil {
			l.fault(entry.Place, err.Error())
			continue
		}
		l.Add(entry)
	}
	return nil
}

// findHeading returns the place of the heading for addresses, in some lines that may begin with a title, or else -1.
func findHeading(records []record) (line, column int) {
	for _, pattern := range []*regexp.Regexp{plainHeading, likelyHeading} {
		for line, r := range slices.Backward(records) {
			column := slices.IndexFunc(r.cells, pattern.MatchString)
			if column >= 0 && !slices.ContainsFunc(r.cells[column+1:], pattern.MatchString) {
				return line, column
			}
		}
	}
	return -1, -1
}

func (l *List) addBare(file string, records []record) {
	for _, r := range records {
		addresses := slices.DeleteFunc(r.cells, func(cell string) bool { return !strings.Contains(cell, "@") })
		if len(addresses) == 0 {
			l.Add(r.entry(file, "")) // which tells of the line
		}
		for _, address := range addresses {
			l.Add(r.entry(file, address))
		}
	}
}

// readTable returns the lines that are not empty. Spreadsheets part their cells by what the country has, so it goes by the first line.
func readTable(text string) (records []record, err error) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	firstLine, _, _ := strings.Cut(strings.TrimLeft(text, "\n"), "\n")
	reader := csv.NewReader(strings.NewReader(text))
	reader.FieldsPerRecord = -1
	reader.Comma = separatorOf(firstLine)
	reader.TrimLeadingSpace = reader.Comma != '\t'
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if err != nil {
			return nil, fmt.Errorf("it is not CSV (%w), and does not begin as JSON does; save it as a spreadsheet or the API gives it", err)
		}
		line, _ := reader.FieldPos(0)
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		if strings.Join(cells, "") != "" {
			records = append(records, record{line, cells})
		}
	}
}

var quoted = regexp.MustCompile(`"[^"]*"`)

func separatorOf(line string) rune {
	line = quoted.ReplaceAllString(line, "")
	for _, separator := range "\t;" {
		if strings.ContainsRune(line, separator) {
			return separator
		}
	}
	return ','
}
