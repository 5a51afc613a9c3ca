package main

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// execLine runs a command line of plain words, followed by arguments that may hold spaces.
func execLine(t *testing.T, line string, more ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs strings.Builder
	status = run(t.Context(), append(strings.Fields(line), more...), strings.NewReader(""), &out, &errs)
	return out.String(), errs.String(), status
}

func outputOfLine(t *testing.T, line string, more ...string) string {
	t.Helper()
	stdout, stderr, status := execLine(t, line, more...)
	if status != 0 {
		t.Fatalf("%s: status %d: %s", line, status, stderr)
	}
	return stdout
}

// keyedRows parses CSV into a map for each row.
func keyedRows(t *testing.T, text string) (rows []map[string]string) {
	t.Helper()
	records, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	if err != nil || len(records) < 2 {
		t.Fatalf("%d records in %q: %v", len(records), text, err)
	}
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, name := range records[0] {
			row[name] = record[i]
		}
		rows = append(rows, row)
	}
	return rows
}

// sameField reports whether two CSV fields are the same text, or numbers within 1e-9.
func sameField(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && x/y > 1-1e-9 && x/y < 1+1e-9
}

func checkUsageErrors(t *testing.T, lines map[string]string) {
	t.Helper()
	for line, named := range lines {
		stdout, stderr, status := execLine(t, line)
		if status != exitUsage || stdout != "" || !strings.Contains(stderr, named) || strings.Count(stderr, "\n") != 1 {
			t.Errorf("%s: status %d, output %q, error %q", line, status, stdout, stderr)
		}
	}
}

func TestTheoryPrintsTheLimits(t *testing.T) {
	if out := outputOfLine(t, "theory --format csv"); !strings.HasPrefix(out, "psi1,psi2,activation,lambda,noise,risk,ppv,train_error,nl2,V,R,ratio,critical_snr,rank\n") {
		t.Errorf("the columns have changed: %s", out)
	}
	for flags, want := range map[string]map[string]string{
		"--d 50 --n 150 --features 300":                                          {"psi1": "6", "psi2": "3", "risk": "0.389472262379", "ppv": "0.352208267323"},
		"--psi1 3 --lambda 0":                                                    {"risk": "inf", "nl2": "inf", "ppv": "0.344873775608", "train_error": "0"},
		"--psi1 inf --lambda 0.01 --noise 0.5":                                   {"psi1": "inf", "nl2": "0.686176275292", "V": "0.457450850195", "R": "0.457450850195"},
		"--psi1 3 --psi2 inf --lambda 0.01 --nonlinear 0.25":                     {"risk": "0.396882287799"},
		"--psi1 inf --lambda opt --noise 5":                                      {"ratio": "1", "critical_snr": "2.751938393884"},
		"--psi1 2 --lambda opt --activation abs":                                 {"lambda": "inf", "risk": "1", "V": "1"},
		"--psi1 2 --lambda inf --design Gaussian":                                {"lambda": "inf", "risk": "1", "ppv": "1.2"},
		"--psi1 inf --psi2 inf --lambda 0":                                       {"risk": "0", "ratio": ""},
		"--psi1 9 --lambda 0 --activation tanh --intercept 0.5 --nonlinear 0.05": {"risk": "0.794311973006"},
	} {
		rows := keyedRows(t, outputOfLine(t, "theory --format csv "+flags))
		for column, value := range want {
			if len(rows) != 1 || !sameField(rows[0][column], value) {
				t.Errorf("%s: want %s = %q in %v", flags, column, value, rows)
			}
		}
	}
}

func TestTheoryMergesTheRatiosOfSeveralDimensions(t *testing.T) {
	const line = "theory --d 10,20 --n 30,60 --features 60,120 "
	var got []string
	for _, row := range keyedRows(t, outputOfLine(t, line+"--format csv")) {
		got = append(got, row["psi1"]+"/"+row["psi2"])
	}
	if want := "3/1.5 3/3 6/1.5 6/3 6/6 12/3 12/6"; strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
	if out := outputOfLine(t, line+"--activation relu,abs"); !strings.HasSuffix(out, "relu in 7 of 7 settings.\n") {
		t.Errorf("got\n%s", out)
	}
}

func TestTheoryNamesTheShortestInterval(t *testing.T) {
	const six = " --activation relu,leaky-relu,swish,softplus,tanh,sigmoid"
	for flags, want := range map[string]string{
		"--psi1 inf --noise 0.5" + six:             "relu",
		"--psi1 6,1e6,inf --noise 0.5" + six:       "relu in 2 of 3 settings, sigmoid in 1",
		"--psi1 inf --lambda opt --activation all": "sigmoid = softplus = tanh",
	} {
		if out := outputOfLine(t, "theory "+flags); !strings.HasSuffix(out, "\nShortest interval: "+want+".\n") {
			t.Errorf("%s: want %s, got\n%s", flags, want, out)
		}
	}
}

func TestTheoryPlots(t *testing.T) {
	path := filepath.Join(t.TempDir(), "limits.svg")
	outputOfLine(t, "theory --psi1 1:5:5,inf --lambda 0,opt --plot-columns v,ratio --plot", path)
	if svg, err := os.ReadFile(path); err != nil || !strings.Contains(string(svg), "<svg") {
		t.Errorf("no figure: %v", err)
	}
}

func TestTheoryRefusesBadInput(t *testing.T) {
	t.Chdir(t.TempDir())
	checkUsageErrors(t, map[string]string{
		"theory --lambda -1":                                  "--lambda",
		"theory --psi1 0":                                     "--psi1",
		"theory --psi2 1e60":                                  "--psi2",
		"theory --n 30 --psi2 3":                              "--n",
		"theory --activation cube":                            "--activation",
		"theory --psi1 1:2:100000 --lambda 1:2:100000":        "--psi1",
		"theory --d 1:100000:100000 --n 300":                  "--d",
		"theory --plot limits.gif":                            "--plot",
		"theory --plot a.svg --d 10,20 --n 30":                "--plot",
		"theory --plot a.svg --activation all --lambda 1:5:5": "--plot",
		"theory --plot a.svg --plot-columns size":             "--plot-columns",
		"theory --plot-columns risk":                          "--plot-columns",
	})
}
