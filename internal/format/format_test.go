package format

import "testing"

func TestDuration(t *testing.T) {
	for secs, want := range map[int64]string{0: "under 1 s", 59: "59 s", 61: "1 min 1 s", 2220: "37 min", 3659: "1 h", 122400: "1 d 10 h"} {
		if got := Duration(secs); got != want {
			t.Errorf("%d gives %s, want %s", secs, got, want)
		}
	}
}

func TestExactDuration(t *testing.T) {
	for secs, want := range map[int64]string{61: "1 min 1 s", 3659: "1 h", 86459: "1 d", 86700: "1 d 5 min", 122400: "1 d 10 h", 125_730: "1 d 10 h 55 min"} {
		if got := ExactDuration(secs); got != want {
			t.Errorf("%d gives %s, want %s", secs, got, want)
		}
	}
}

func TestNaturalOrder(t *testing.T) {
	names := []string{"", "9", "10", "10.0.0.9", "10.0.0.10", "A.B", "a0", "a1", "B", "b", "node", "node-02", "node-2", "node-2a", "node-10",
		"node-99999999999999999999", "node-100000000000000000000", "ü"}
	for i, a := range names {
		for _, b := range names[i+1:] {
			if CompareNames(a, b) >= 0 || CompareNames(b, a) <= 0 {
				t.Errorf("%q is not before %q", a, b)
			}
		}
	}
}

func TestCounts(t *testing.T) {
	for n, want := range map[int][2]string{0: {"0 rows", "0 rows"}, 1: {"1 row", "1 row"}, 1_002_030: {"1,002,030 rows", "1002030 rows"}} {
		if got := [2]string{Count(n, "row"), PlainCount(n, "row")}; got != want {
			t.Errorf("%d gives %q, want %q", n, got, want)
		}
	}
}

func TestAShareThatMeetsItsTargetNeverReadsAsLess(t *testing.T) {
	for given, want := range map[[2]float64]string{
		{1, 0.999}: "100%", {0.9989999999999996, 0.999}: "99.90%", {0.99899, 0.999}: "99.89%", {1 - 1e-9, 0.9}: "99.99%", {0, 1}: "0.00%",
		{0.999951, 0.99995}: "99.995%", {0.999949, 0.99995}: "99.994%", {0.99999, 0.99999}: "99.999%",
	} {
		if got := Against(given[0], given[1]); got != want {
			t.Errorf("%v gives %s, want %s", given, got, want)
		}
	}
}
