//! Values and records. Pure: no files, no database, no clock of its own.

mod cell;
mod checksum;
mod entry;
mod fact;
mod fields;
pub mod hours;
pub mod key;
mod monitors;
pub mod number;
mod progress;
mod records;
mod selection;
pub mod text;
pub mod threads;
pub mod time;
mod value;
mod words;

pub use cell::{Cell, Cells, RowPacker};
pub use checksum::Checksum;
pub use entry::{Body, Entry, Pile};
pub use fact::{Fact, Facts, RESERVED_COLUMNS};
pub use fields::Fields;
pub use monitors::{LimitChange, Unit};
pub use progress::{Cancelled, Progress};
pub use records::{Actor, Alert, Effects, Example, Findings, Holder, Operation, Outcomes, RepairedCell, Run};
pub use selection::{Cursor, Filter, Selection};
pub use time::{Date, Timestamp, Zone};
pub use value::{ColumnType, Value};
pub use words::{AlertEvent, DataStatus, Level, LimitOrigin, Mark, Monitor, OperationKind, RunStatus, State};
