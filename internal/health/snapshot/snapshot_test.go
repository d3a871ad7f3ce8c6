package snapshot

import (
	"encoding/hex"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func encode(t rapid.TB, s Snapshot) []byte {
	data, err := s.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func roundTrip(t rapid.TB, s Snapshot) Snapshot {
	decoded, err := Decode(encode(t, s))
	if err != nil {
		t.Fatal(err)
	}
	return decoded
}

// The expected bytes are worked out from the MessagePack specification.
func TestEncode(t *testing.T) {
	header := func(n int) Snapshot { return Snapshot{Groups: []Group{{Header: strings.Repeat("a", n)}}} }
	values := func(v ...float64) Snapshot {
		return Snapshot{Groups: []Group{{Rows: []Row{{Name: "a", Values: ValuesOf(v...)}}}}}
	}
	for want, snapshot := range map[string]Snapshot{
		"92 ce6b062480 91 93 a0 90 90": {Start: 0x6b062480, Groups: []Group{{}}},
		"92 cf0000000100000000 90":     {Start: 1 << 32},

		"92 00 91 93 bf" + strings.Repeat("61", 31) + "90 90":      header(31),
		"92 00 91 93 d920" + strings.Repeat("61", 32) + "90 90":    header(32),
		"92 00 91 93 da0100" + strings.Repeat("61", 256) + "90 90": header(256),

		"92 00 91 93 a0 91 a161 91 94 cb3ff0000000000000 cb0000000000000000 c0 cb3fe0000000000000": values(1, 0, math.NaN(), 0.5),
		"92 00 91 93 a0 91 a161 91 93 cb7ff0000000000000 cbfff0000000000000 cbc000000000000000":    values(math.Inf(1), math.Inf(-1), -2),

		"92 00 91 93 a0 91 a161 91 9f" + strings.Repeat("c0", 15):     values(slices.Repeat([]float64{math.NaN()}, 15)...),
		"92 00 91 93 a0 91 a161 91 dc0010" + strings.Repeat("c0", 16): values(slices.Repeat([]float64{math.NaN()}, 16)...),
	} {
		want = strings.ReplaceAll(want, " ", "")
		if got := hex.EncodeToString(encode(t, snapshot)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
		if got := hex.EncodeToString(encode(t, roundTrip(t, snapshot))); got != want {
			t.Errorf("after decoding, got %s\nwant %s", got, want)
		}
	}
}

func TestDecodeRefusesOtherShapes(t *testing.T) {
	whole := encode(t, Snapshot{Start: midnight, Groups: []Group{{Header: "h", Rows: []Row{{Name: "a", Values: ValuesOf(1, math.NaN())}}}}})
	bad := map[string][]byte{
		"a string":            []byte("\xa2no"),
		"HTML":                []byte("<html>"),
		"trailing data":       append(slices.Clone(whole), 0),
		"nil groups":          {0x92, 0, 0xc0},
		"a false length":      {0x92, 0, 0xdd, 0x7f, 0xff, 0xff, 0xff},
		"a name with no row":  {0x92, 0, 0x91, 0x93, 0xa0, 0x91, 0xa0, 0x90},
		"rows of two lengths": {0x92, 0, 0x91, 0x93, 0xa0, 0x92, 0xa0, 0xa0, 0x92, 0x91, 0xc0, 0x92, 0xc0, 0xc0},
	}
	for n := range len(whole) {
		bad["cut to "+hex.EncodeToString(whole[:n])] = whole[:n]
	}
	for name, data := range bad {
		if got, err := Decode(data); err == nil {
			t.Errorf("%s: decoded as %v", name, got)
		}
	}
}
