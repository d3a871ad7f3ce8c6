package main

import (
	"errors"
	"flag"
	"io"
)

// newFlags returns a set that prints nothing, since each command has a message of its own.
func newFlags() *flag.FlagSet {
	flags := flag.NewFlagSet("", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	return flags
}

// once adds a flag that takes one value. The flag package would silently take the last of several.
func once(flags *flag.FlagSet, name string, set func(string) error) {
	isSet := false
	flags.Func(name, "", func(text string) error {
		if isSet {
			return errors.New("it is repeated")
		}
		isSet = true
		return set(text)
	})
}

// onlyFlag reads the arguments of a command that takes one switch and nothing else.
func onlyFlag(name string, args []string) (isSet, ok bool) {
	flags := newFlags()
	flags.BoolVar(&isSet, name, false, "")
	ok = flags.Parse(args) == nil && flags.NArg() == 0
	return isSet, ok
}

// oneArgument reads the arguments of a command that takes one, with flags before or after it.
func oneArgument(flags *flag.FlagSet, args []string) (argument string, ok bool) {
	err := flags.Parse(args)
	argument = flags.Arg(0)
	if err != nil || argument == "" {
		return "", false
	}
	err = flags.Parse(flags.Args()[1:])
	return argument, err == nil && flags.NArg() == 0
}
