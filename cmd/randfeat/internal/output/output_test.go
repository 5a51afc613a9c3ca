package output

import (
	"encoding/json"
	"math"
	"strings"
	"testing"
)

func TestFormats(t *testing.T) {
	for format, want := range map[Format]string{
		Table: `name        =x  n
=SUM(A1)   0.3  1
"é,  [0m   inf  2
-         -1.5  -
a            -  4
`,
		CSV: "name,'=x,n\n'=SUM(A1),0.30000000000000004,1\n\"\"\"é,\n\x1b[0m\",inf,2\n'-,-1.5,\na,,4\n",
		JSON: `[
  {"name": "=SUM(A1)", "=x": 0.30000000000000004, "n": 1},
  {"name": "\"é,\n\u001b[0m", "=x": "inf", "n": 2},
  {"name": "-", "=x": -1.5, "n": null},
  {"name": "a", "=x": null, "n": 4}
]
`,
	} {
		var got strings.Builder
		w := NewWriter(&got, format, "name", "=x", "n")
		w.Row("=SUM(A1)", math.Nextafter(0.3, 1), 1)
		w.Row("\"é,\n\x1b[0m", math.Inf(1), 2)
		w.Row("-", -1.5, nil)
		w.Row("a", math.NaN(), 4)
		if err := w.Close(); err != nil || got.String() != want {
			t.Errorf("%s: %v\n%swant\n%s", format, err, &got, want)
		}
	}
}

func TestJSONWithoutRowsIsAnEmptyArray(t *testing.T) {
	var text strings.Builder
	var rows []any
	if NewWriter(&text, JSON, "a").Close() != nil || json.Unmarshal([]byte(text.String()), &rows) != nil || rows == nil {
		t.Errorf("got %q", &text)
	}
}

func TestARowOfTheWrongLengthIsAnError(t *testing.T) {
	w := NewWriter(new(strings.Builder), Table, "a", "b")
	if w.Row(1); w.Close() == nil {
		t.Error("no error")
	}
}

func TestBytes(t *testing.T) {
	for count, want := range map[int64]string{0: "0 B", 999_600: "1 MB", 1_250_000_000: "1.25 GB", math.MaxInt64: "9.22 EB"} {
		if got := Bytes(count); got != want {
			t.Errorf("%d: got %q", count, got)
		}
	}
}
