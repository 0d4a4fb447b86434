#set document(title: [$title$])
#set page(paper: "a4", margin: 2.5cm, numbering: "1")
#set text(
  font: ((name: "Libertinus Serif", covers: "latin-in-cjk"), "SimSun", "Songti SC", "Noto Sans CJK SC"),
  size: $if(chinese)$12pt$else$11pt$endif$,
  lang: "$if(chinese)$zh$else$en$endif$",
)
#show "·": set text(font: "Libertinus Serif")
#set smartquote(enabled: false)
#set par(justify: true, leading: 0.85em$if(chinese)$, first-line-indent: (amount: 2em, all: true)$endif$)
#show math.equation: set text(font: ("New Computer Modern Math", "SimSun", "Noto Sans CJK SC"))
#show heading: set block(above: 1.5em, below: 1em)
#show heading: set text(font: ("Libertinus Serif", "SimHei", "Noto Sans CJK SC"))
#show raw: set text(font: ("DejaVu Sans Mono", "Noto Sans CJK SC"), size: 7.5pt)
#show raw.where(block: true): set par(justify: false, leading: 0.6em)
#show raw.where(block: true): block.with(fill: luma(246), inset: 8pt, width: 100%)

// Captions arrive with their numbers.
#set figure(numbering: none)
#show figure: set block(spacing: 1.4em)
#show figure.caption: set text(size: 10pt, weight: "bold")
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.where(kind: table): it => layout(_ => {
  let long = measure(it.body, width: 16cm).height > 8cm
  set block(breakable: long)
  show figure.caption: set block(sticky: true)
  it
})
#set table(inset: (x: 8pt, y: 4pt), stroke: (_, y) => (top: if y == 0 { 1pt } else { 0pt }, bottom: 1pt))
#set table.hline(stroke: 0.5pt)
#show table: set text(size: 10pt)
#show table: set par(justify: false, leading: 0.5em)

#let cover(body) = align(center, { set par(first-line-indent: 0pt); body })
#let table-note(body) = block(width: 100%, { v(-0.7em); cover(text(size: 9pt, body)) })
#let own-words(body) = block(stroke: 0.5pt, inset: 10pt, width: 100%, height: 4cm, breakable: false, text(fill: luma(110), body))

#cover(text(size: 19pt, weight: "bold")[$title$])

$body$
