package html

// folded is a list whose end is in a fold.
type folded[T any] struct{ Open, Folded []T }

func fold[T any](list []T, open int) folded[T] {
	open = min(open, len(list))
	return folded[T]{list[:open], list[open:]}
}

// excerpt is the first lines of a list.
type excerpt[T any] struct {
	Lines   []T
	LeftOut int
}

func newExcerpt[T, Line any](list []T, maxLines int, line func(T) Line) excerpt[Line] {
	lines := make([]Line, min(len(list), maxLines))
	for i := range lines {
		lines[i] = line(list[i])
	}
	return excerpt[Line]{Lines: lines, LeftOut: len(list) - len(lines)}
}
