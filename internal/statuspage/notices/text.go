package notices

import (
	"errors"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	renderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Text is what the operator wrote, and the same as HTML that is safe to put in a page.
type Text struct{ Markdown, HTML string }

// maxLinkGrowth is how many times as long as a text its links' addresses may be together.
// A reference link takes three bytes to repeat an address of any length.
const maxLinkGrowth = 10

// NewText renders Markdown. Raw HTML, images, and links that IsSafeLink refuses all stay text.
func NewText(markdown string) (Text, error) {
	// These are the library's parsers without the two for HTML, which it would drop where we want it shown.
	parsers := parser.NewParser(
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(parser.NewListParser(), 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(parser.NewBlockquoteParser(), 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 100),
			util.Prioritized(parser.NewLinkParser(), 200),
			util.Prioritized(parser.NewAutoLinkParser(), 300),
			util.Prioritized(parser.NewEmphasisParser(), 500),
		),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)
	converter := goldmark.New(
		goldmark.WithParser(parsers),
		goldmark.WithExtensions(extension.Linkify, extension.Strikethrough),
		goldmark.WithRendererOptions(renderer.WithHardWraps()), // People who type three lines mean three.
	)
	source := []byte(markdown)
	tree := converter.Parser().Parse(text.NewReader(source))
	if linkBytes(tree) > maxLinkGrowth*len(source) {
		return Text{}, errors.New("its links repeat their addresses to over ten times the length of the text; link to each long address once")
	}
	restrict(tree, source)
	var html strings.Builder
	_ = converter.Renderer().Render(&html, source, tree) // a Builder never fails
	return Text{Markdown: markdown, HTML: strings.TrimSpace(html.String())}, nil
}

// linkBytes returns the length of the addresses and titles of the links and images in a node.
func linkBytes(node ast.Node) (count int) {
	switch n := node.(type) {
	case *ast.Link:
		count = len(n.Destination) + len(n.Title)
	case *ast.Image:
		count = len(n.Destination) + len(n.Title)
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		count += linkBytes(child)
	}
	return count
}

var safeLink = regexp.MustCompile(`(?i)^(https?://|mailto:)`)

// IsSafeLink reports whether the page may link to an address: one of http, https or mailto.
func IsSafeLink(address string) bool { return safeLink.MatchString(address) }

// restrict turns what the page does not allow back into text, in a node and all below it.
func restrict(node ast.Node, source []byte) {
	for child := node.FirstChild(); child != nil; {
		next := child.NextSibling()
		restrict(child, source)
		child = next
	}
	switch n := node.(type) {
	case *ast.Heading:
		n.Level = 4 // below the title of its notice
	case *ast.Image:
		unwrap(n, "![", "]("+string(n.Destination)+")")
	case *ast.Link:
		if !IsSafeLink(string(n.Destination)) {
			unwrap(n, "[", "]("+string(n.Destination)+")")
		}
	case *ast.AutoLink:
		if n.AutoLinkType != ast.AutoLinkEmail && !IsSafeLink(string(n.URL(source))) {
			unwrap(n, string(n.Label(source)), "")
		}
	}
}

// unwrap replaces a node with its children, between two plain texts.
func unwrap(node ast.Node, before, after string) {
	parent := node.Parent()
	parent.InsertBefore(parent, node, ast.NewString([]byte(before)))
	for node.HasChildren() {
		parent.InsertBefore(parent, node, node.FirstChild())
	}
	parent.ReplaceChild(parent, node, ast.NewString([]byte(after)))
}
