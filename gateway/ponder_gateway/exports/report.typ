// Sets the tree of tree.py. Its words arrive as strings, which Typst shows and never evaluates.
#let report = json(bytes(sys.inputs.report))
#let words-of(node) = node.text + node.children.map(words-of).join()
#let all-words = words-of(report.document)

#let (ink, quiet, rule, wash) = ("#1f2328", "#5f6670", "#d9dce0", "#f2f2ef").map(rgb)
#let (link-ink, warning, warning-wash) = ("#25599c", "#8a3b00", "#fdeedc").map(rgb)

// Each font is kept to its script. Typst drops a letter if an earlier font has only its accent,
// as the Bengali one has the Vedic accents. Where a script's Noto is not installed, Kurinto serves.
#let noto(name, covers) = (name: ("Noto Sans " + name).trim(), covers: regex("[" + covers + "]"))
#let scripts = (
  "Arabic", "Armenian", "Bengali", "Devanagari", "Ethiopic", "Georgian", "Gujarati", "Gurmukhi",
  "Hebrew", "Kannada", "Khmer", "Lao", "Malayalam", "Myanmar", "Oriya", "Sinhala", "Tamil",
  "Telugu", "Thai",
)
// Noto draws Arabic's dots apart from their letters, which garbles text that is copied out.
// These fonts do not, but have only the letters of Arabic and Persian. Typst carries the last.
#let rare-arabic = regex(
  "[\p{Arabic}--[\u{0621}-\u{063A}\u{0641}-\u{064A}\u{0660}-\u{066A}\u{06F0}-\u{06F9}"
    + "\u{067E}\u{0686}\u{0698}\u{06A9}\u{06AF}\u{06CC}]]",
)
#let copyable-arabic = if rare-arabic in all-words { () } else {
  let covers = regex("[\p{Arabic}\u{060C}\u{061B}\u{061F}\u{0640}]")
  ("DejaVu Sans", "Arial", "DejaVu Sans Mono").map(name => (name: name, covers: covers))
}
#let by-script = (
  ..copyable-arabic,
  noto("", "\p{Latin}\p{Greek}\p{Cyrillic}\p{Common}--।॥"),
  noto("Devanagari", "।॥"),
  ..scripts.map(script => noto(script, "\p{scx=" + script + "}")),
)
#let east-asian(lang) = {
  let covers = regex("[\p{Han}\p{Hangul}\p{Bopomofo}\u{3000}-\u{33FF}\u{FF00}-\u{FFEF}]")
  let own = (ja: "JP", ko: "KR").at(lang, default: "SC")
  (own, "SC", "TC", "JP", "KR").dedup().map(region => (name: "Kurinto Sans " + region, covers: covers))
}
#let monospace = (name: "DejaVu Sans Mono", covers: regex("[\p{Latin}\p{Common}]"))
#let families(lang: "en", last: "Kurinto Sans") = (..by-script, ..east-asian(lang), last)

#set document(title: report.title)
#set page(paper: "a4", margin: 24mm, numbering: "1")
#set text(font: families(), size: 10pt, fill: ink)
#set par(leading: 0.85em, spacing: 1.3em)
#set list(spacing: 0.95em)
#set enum(spacing: 0.95em)
#set table(stroke: (x: none, y: 0.5pt + rule), fill: (_, y) => if y == 0 { wash }, inset: 0.6em)
#show table.cell.where(y: 0): strong
#show heading: set text(weight: 600, size: 10pt)
#show heading: set block(above: 1.9em, below: 0.9em)
#show heading.where(level: 1): set text(size: 16pt)
#show heading.where(level: 1): set block(below: 1.2em)
#show heading.where(level: 2): it => block(
  width: 100%, above: 2.6em, below: 1.3em, inset: (bottom: 6pt), stroke: (bottom: 0.5pt + rule),
  sticky: true, text(fill: quiet, it.body),
)
#show raw: set text(font: (monospace, ..families()), size: 8.5pt)
#show raw.where(block: true): block.with(width: 100%, fill: wash, inset: 8pt, radius: 3pt)
// A line may end between boxes, so a long hash or address stays on the page.
#show regex("[!-~]{60,}"): it => it.text.clusters().map(box).join()

// Typst draws a character that no font has as an empty box, and says nothing. The box is that of
// the first unrestricted font, and no real character is as wide as both of these fonts' boxes.
#let has-no-font(cluster) = ("Kurinto Sans", "Noto Sans Khmer").all(family => {
  let width(words) = measure(text(font: families(last: family), words)).width
  width(cluster) == width("\u{10FFFF}" * cluster.codepoints().len())
})

#let code-point(character) = {
  let digits = upper(str(character.to-unicode(), base: 16))
  "[U+" + "0" * calc.max(0, 4 - digits.len()) + digits + "]"
}

// By character that no font has, what is written in its place.
#let stand-ins(words) = {
  let distinct = words.clusters().map(cluster => (cluster, none)).to-dict().keys()
  let missing = distinct.filter(cluster => cluster.len() > 1 and has-no-font(cluster))
  for cluster in missing {
    let (base, ..marks) = cluster.codepoints()
    let shown = if has-no-font(base) { code-point(base) } else { base }
    ((cluster): shown + marks.map(code-point).join())
  }
  (:)
}

// Set smaller, if it must be, until no word of a cell runs into the next column.
#let fitted(node, cells) = layout(room => {
  let count = node.children.first().children.len()
  let longest(cell) = {
    let words = "" + words-of(cell)
    let unbroken = if cell.numeric and cell.kind == "td" { (words,) } else { words.split() }
    unbroken.filter(word => word.len() < 60).sorted(key: str.len).at(-1, default: "[00]")
  }
  let needed = range(count).map(at => {
    let column = node.children.map(row => row.children.at(at))
    let is-prose = column.any(cell => ("" + words-of(cell)).len() > 40)
    let width(cell) = measure(box(strong(longest(cell)), inset: (x: 0.7em))).width
    calc.max(if is-prose { 100pt } else { 0pt }, ..column.map(width))
  })
  let share = calc.min(0.95, room.width / needed.sum())
  let spare = room.width - needed.sum() * share
  let wanted = range(count).map(at => {
    let column = cells.chunks(count).map(row => strong(row.at(at)))
    calc.max(0pt, measure(table(..column)).width - needed.at(at)) * share
  })
  let given = calc.min(1, spare / (wanted.sum() + 0.01pt))
  set text(size: share * 1em)
  set par(leading: 0.6em)
  table(
    columns: needed.zip(wanted).map(((least, more)) => least * share + more * given),
    table.header(..cells.slice(0, count)),
    ..cells.slice(count),
  )
})

#let bar((zero, shares)) = box(width: 100%, height: 15pt, {
  let (from, to) = (zero, shares.first()).sorted()
  place(dx: from * 100%, dy: 3pt, rect(width: (to - from) * 100%, height: 9pt, fill: link-ink))
  place(dx: zero * 100%, line(angle: 90deg, length: 15pt, stroke: 0.5pt + quiet))
})

#let plot((zero, shares), (high, low, first, last), labels) = {
  let steps = shares.len() - 1
  let points = shares.enumerate().map(((at, share)) => (
    if steps > 0 { at / steps * 100% } else { 50% },
    3pt + (1 - share) * 84pt,
  ))
  let drawn = box(width: 100%, height: 90pt, {
    if zero != none { place(dy: 3pt + (1 - zero) * 84pt, line(length: 100%, stroke: 0.5pt + quiet)) }
    for (start, end) in points.windows(2) { place(line(start: start, end: end, stroke: link-ink)) }
    for (x, y) in points { place(dx: x - 2pt, dy: y - 2pt, circle(radius: 2pt, fill: link-ink)) }
  })
  let is-flat = words-of(labels.at(1)) in ("", none)
  grid(
    columns: (auto, 1fr), rows: (90pt, auto), gutter: 8pt, align: (right + horizon, center),
    if is-flat { high } else { stack(spacing: 1fr, high, low) }, drawn,
    [], if steps > 0 { grid(columns: (1fr, 1fr), align: (left, right), first, last) } else { first },
  )
}

#let render(node, stand-ins) = {
  let (kind, number) = node
  let words = "" + node.text.clusters().map(c => stand-ins.at(c, default: c)).join()
  let parts = ()
  for child in node.children { parts.push(render(child, stand-ins)) }
  let body = if kind != "figure" [#parts.join()]
  let directed(it) = {
    set text(dir: if node.rtl { rtl } else { ltr }, lang: node.lang, font: families(lang: node.lang))
    set text(spacing: 175%) if node.rtl // Or Arabic's words are no further apart than its letters.
    it
  }

  if kind == "text" { words }
  else if kind == "strong" { strong(body) }
  else if kind == "em" { emph(body) }
  else if kind == "code_inline" { raw(words) }
  else if kind == "fence" { raw(words, block: true) }
  else if kind == "marker" { link(label("source-" + str(number)), text(link-ink)[\[#number\]]) }
  else if kind == "flag" { highlight(fill: warning-wash, text(warning, 9pt)[(#words)]) }
  else if kind == "heading" { directed(heading(level: number, body)) }
  else if kind == "paragraph" { directed(par(body)) }
  else if kind == "aside" { block(sticky: true, below: 1em, text(quiet, 8.5pt, body)) }
  else if kind in ("th", "td") { directed(align(if node.numeric { right } else { start }, body)) }
  else if kind == "table" {
    let cells = node.children.map(row => row.children).flatten()
    fitted(node, cells.map(cell => render(cell, stand-ins)))
  }
  else if kind == "caption" { block(sticky: true, below: 1em, text(quiet, body)) }
  else if kind == "label" { directed(body) }
  else if kind == "bar" { (parts.first(), bar(node.scale), parts.last()) }
  else if kind == "plot" { plot(node.scale, parts, node.children) }
  else if kind == "figure" {
    let (caption, ..drawn) = parts
    set text(8.5pt)
    set par(leading: 0.5em)
    block(above: 2em, breakable: drawn.len() > 25, caption + if node.children.last().kind == "plot" {
      drawn.first()
    } else {
      let names = node.children.slice(1).map(one => "" + words-of(one.children.first()))
      let width = if names.any(name => name.len() > 30) { 35% } else { auto }
      grid(
        columns: (width, 1fr, auto), column-gutter: 8pt, row-gutter: 2pt,
        align: (left + horizon, horizon, right + horizon), ..drawn.flatten(),
      )
    })
  }
  else if kind == "bullet_list" { list(..parts) }
  else if kind == "ordered_list" { enum(start: number, ..parts) }
  else if kind == "blockquote" {
    let side = if node.rtl { "right" } else { "left" }
    block(width: 100%, inset: ((side): 10pt, y: 3pt), stroke: ((side): 1.5pt + rule), body)
  }
  else if kind == "source" [#block(above: 1.9em, width: 100%, body)#label("source-" + str(number))]
  else { body }
}

#context {
  let stand-ins = stand-ins(all-words)
  render(report.document, stand-ins)
  if stand-ins.len() > 0 {
    text(warning, 8.5pt)[
      The server has no font for some characters, so they are written as their Unicode numbers,
      in brackets. Install Noto's fonts on it, or export as HTML or Markdown, which have them all.
    ]
  }
}
