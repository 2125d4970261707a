package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/palisade-dev/palisade/internal/agent"
	"github.com/palisade-dev/palisade/internal/projectfs"
	"github.com/palisade-dev/palisade/internal/yamldoc"
	"github.com/palisade-dev/palisade/loader/jsonv"
	"github.com/palisade-dev/palisade/sandbox/policy"
)

// textFlag refuses an empty value, which is usually an unset shell variable and
// must not quietly mean the default.
type textFlag string

func nonEmpty(text *string) *textFlag { return (*textFlag)(text) }

func (f *textFlag) Set(text string) error {
	if text == "" {
		return errors.New("It must not be empty.")
	}
	*f = textFlag(text)
	return nil
}

func (f *textFlag) String() string { return string(*f) }
func (*textFlag) Type() string     { return "string" }

// durationFlag is a positive duration.
type durationFlag time.Duration

func (f *durationFlag) Set(text string) error {
	d, err := policy.ParseDuration(text)
	*f = durationFlag(d)
	return err
}

func (f *durationFlag) String() string { return time.Duration(*f).String() }
func (*durationFlag) Type() string     { return "duration" }

// parseObject reads the JSON object that was given to a flag.
func parseObject(flag, text string) (jsonv.Value, error) {
	// "$(cat file)" brings along the mark that some editors put first.
	value, err := jsonv.Parse(strings.TrimPrefix(text, "\ufeff"))
	if err != nil {
		return value, fmt.Errorf("%s is not valid JSON: %w", flag, err)
	}
	if value.Kind() != jsonv.KindObject {
		return value, fmt.Errorf("%s must be a JSON object, got %s", flag, value.Kind())
	}
	return value, nil
}

func parseAnswers(given []string) (agent.Answers, error) {
	answers := agent.Answers{}
	for _, text := range given {
		step, answer, found := strings.Cut(text, "=")
		if !found || step == "" || strings.HasPrefix(step, "{") {
			return nil, errors.New(`--answer takes STEP=JSON, such as --answer 'assess={"risk":"low"}'`)
		}
		if _, repeated := answers[step]; repeated {
			return nil, fmt.Errorf("--answer is given twice for '%s'", step)
		}
		var err error
		if answers[step], err = parseObject("--answer for '"+step+"'", answer); err != nil {
			return nil, err
		}
	}
	return answers, nil
}

// countFlag is a whole number with a lower bound.
type countFlag struct {
	value *int
	least int
}

func (f countFlag) Set(text string) (err error) {
	if *f.value, err = strconv.Atoi(text); err != nil || *f.value < f.least {
		return fmt.Errorf("It must be a whole number, %d or more.", f.least)
	}
	return nil
}

func (f countFlag) String() string { return strconv.Itoa(*f.value) }

func (countFlag) Type() string { return "int" }

// readNamedFile reads text from a file or a pipe that the operator gave to a flag.
func readNamedFile(flag, path string, limit policy.Size) (string, error) {
	file, err := os.Open(path)
	var data []byte
	if err == nil {
		defer func() { _ = file.Close() }()
		data, err = projectfs.ReadAll(file, 0, limit)
	}
	var text string
	if err == nil {
		text, err = yamldoc.DecodeText(data)
	}
	if err != nil {
		return "", fmt.Errorf("%s cannot be read: %w", flag, err)
	}
	return text, nil
}
