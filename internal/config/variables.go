package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/caarlos0/env/v11"
)

func toVariables(environ []string) map[string]string {
	variables := env.ToMap(environ)
	for name, value := range variables {
		variables[name] = strings.TrimSpace(value)
	}
	return variables
}

// fill sets the fields of a struct from the variables that their tags name. Those in notRequired may be unset.
func fill[T any](into *T, variables map[string]string, found *findings, notRequired ...string) {
	err := env.ParseWithOptions(into, env.Options{Environment: variables})
	all, _ := errors.AsType[env.AggregateError](err)
	for _, fault := range all.Errors {
		empty, _ := errors.AsType[env.EmptyVarError](fault)
		if !slices.Contains(notRequired, empty.Key) {
			found.add(explainEnvError(fault, declared[T]()))
		}
	}
}

// explainEnvError rewrites an error of the env library, which names Go fields and gives no remedy.
func explainEnvError(err error, variables []variable) error {
	parse, isParse := errors.AsType[env.ParseError](err)
	empty, _ := errors.AsType[env.EmptyVarError](err)
	for _, v := range variables {
		switch {
		case isParse && parse.Name == v.field:
			return fmt.Errorf("%s: %w", v.name, parse.Err)
		case empty.Key == v.name:
			return fmt.Errorf("%s: not set; give the %s", v.name, v.help)
		}
	}
	return err
}

// variable is what the tags of one field say.
type variable struct {
	field, name, help, fallback string
	required                    bool
}

func declared[T any]() []variable {
	var all []variable
	for field := range reflect.TypeFor[T]().Fields() {
		name, required := strings.CutSuffix(field.Tag.Get("env"), ",notEmpty")
		all = append(all, variable{
			field:    field.Name,
			name:     name,
			help:     field.Tag.Get("help"),
			fallback: field.Tag.Get("envDefault"),
			required: required,
		})
	}
	return all
}

func describe(variables []variable) string {
	var out strings.Builder
	for _, v := range variables {
		note := ""
		if v.required {
			note = " (required)"
		} else if v.fallback != "" {
			note = " (default " + v.fallback + ")"
		}
		fmt.Fprintf(&out, "  %s%s\n      %s\n", v.name, note, v.help)
	}
	return out.String()
}
