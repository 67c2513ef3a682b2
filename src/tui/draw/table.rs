//! Columns sized to their content, the least needed of which give way in a narrow pane.

use super::Text;

const GAP: usize = 2;

pub struct Heading {
    title: Text,
    is_number: bool,
    is_name: bool,
    /// A column that takes the spare room, and may shrink to this width.
    stretches_from: Option<usize>,
    /// Columns with the highest number give way first; those with 0 never do.
    expendable: u8,
}

impl Heading {
    pub fn text(title: &str) -> Self {
        Self::titled(Text::muted(title))
    }

    pub fn titled(title: Text) -> Self {
        Self { title, is_number: false, is_name: false, stretches_from: None, expendable: 0 }
    }

    pub fn number(title: &str) -> Self {
        Self { is_number: true, ..Self::text(title) }
    }

    /// Where its cells do not fit, they keep their end.
    pub fn name(title: &str) -> Self {
        Self { is_name: true, ..Self::text(title) }
    }

    pub fn stretch(self, least: usize) -> Self {
        Self { stretches_from: Some(least), ..self }
    }

    pub fn expendable(self, expendable: u8) -> Self {
        Self { expendable, ..self }
    }
}

pub struct Table {
    columns: Vec<(Heading, Option<usize>)>,
    rows: Vec<Vec<Text>>,
}

impl Table {
    /// A column whose every cell is empty is left out.
    pub fn new(headings: Vec<Heading>, rows: Vec<Vec<Text>>, width: usize) -> Self {
        let measured = headings.into_iter().enumerate().map(|(at, heading)| {
            let content = rows.iter().map(|row| row[at].width()).max().filter(|&content| content > 0);
            let needed = content.map(|content| content.max(heading.title.width()));
            let least = needed.map(|needed| needed.min(heading.stretches_from.unwrap_or(needed)));
            (heading, least)
        });
        let mut columns: Vec<_> = measured.collect();
        let used = |columns: &[(Heading, Option<usize>)]| {
            columns
                .iter()
                .filter_map(|(_, width)| *width)
                .map(|width| width + GAP)
                .sum::<usize>()
                .saturating_sub(GAP)
        };
        while used(&columns) > width {
            let shown =
                columns.iter_mut().filter(|(heading, width)| heading.expendable > 0 && width.is_some());
            let Some((_, width)) = shown.max_by_key(|(heading, _)| heading.expendable) else { break };
            *width = None;
        }
        let spare = width.saturating_sub(used(&columns));
        if let Some((_, Some(width))) =
            columns.iter_mut().find(|(heading, _)| heading.stretches_from.is_some())
        {
            *width += spare;
        }
        Self { columns, rows }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// The titles of the columns that are not shown.
    pub fn left_out(&self) -> impl Iterator<Item = &Text> {
        self.columns.iter().filter(|(_, width)| width.is_none()).map(|(heading, _)| &heading.title)
    }

    pub fn headings(&self) -> Text {
        self.lay_out(self.columns.iter().map(|(heading, _)| &heading.title))
    }

    /// The headings and every row.
    pub fn lines(&self) -> Vec<Text> {
        [self.headings()].into_iter().chain((0..self.len()).map(|at| self.line(at))).collect()
    }

    /// As `lines`, but the last column goes on in one more line where it does not fit.
    pub fn wrapped_lines(&self) -> Vec<Text> {
        let width = self.headings().width();
        let room = self.columns.last().and_then(|(_, width)| *width).unwrap_or(0);
        let rows = self.rows.iter().filter_map(|row| row.split_last()).flat_map(|(last, others)| {
            let mut lines = last.clone().hang(self.lay_out(others.iter()).left(width - room), width);
            if let Some([second, third]) = lines.get(1..3) {
                lines[1] = second.clone().gap(1).then(third.clone()).cut(width);
            }
            lines.into_iter().take(2)
        });
        [self.headings()].into_iter().chain(rows).collect()
    }

    pub fn line(&self, index: usize) -> Text {
        self.lay_out(self.rows[index].iter())
    }

    fn lay_out<'a>(&self, cells: impl Iterator<Item = &'a Text>) -> Text {
        let fitted = cells.zip(&self.columns).filter_map(|(cell, (heading, width))| {
            let (cell, width) = (cell.clone(), (*width)?);
            let cell = if heading.is_name { cell.shortened(width) } else { cell };
            Some(if heading.is_number { cell.right(width) } else { cell.left(width) })
        });
        Text::joined(fitted, &" ".repeat(GAP))
    }
}
