//! Rows of the program's as a table that a statement can select from.
//!
//! SQLite reads their text in place. That is a fifth faster than binding it, and nearly twice as fast as
//! rusqlite, which copies every text.

use std::collections::HashSet;
use std::ffi::{CString, c_char, c_int, c_void};
use std::ptr;

use rusqlite::{Connection, Result, ffi};

use super::statement::check;
use crate::model::Cell;
use crate::store::driver::Given;

/// The type under which a [`Given`] is bound. SQL cannot forge a pointer of it.
pub const POINTER_TYPE: *const c_char = c"lazaret_given".as_ptr();

/// From this many rows on, a statement of their own pays for being prepared.
const MANY_ROWS: usize = 500;

/// The widths for which a connection has a table.
#[derive(Default)]
pub struct Tables(HashSet<usize>);

impl Tables {
    /// What to select from. Its columns are `column1`, `column2` and so on, and its one parameter is a [`Given`].
    pub fn source(&mut self, connection: &Connection, width: usize) -> Result<String> {
        let name = format!("lazaret_given_{width}");
        if self.0.insert(width) {
            let (name, width) = (CString::new(name.as_str())?, ptr::without_provenance_mut(width));
            // SAFETY: SQLite copies the name, the module is static, and `width` is never dereferenced.
            let code = unsafe {
                ffi::sqlite3_create_module_v2(connection.handle(), name.as_ptr(), &MODULE, width, None)
            };
            check(connection, code)?;
        }
        Ok(name + "(?1)")
    }
}

/// All the columns, and the parameters from `?2` on. A column with one value in many rows is cheaper as a parameter.
pub fn select_list<'a>(Given { cells, width, .. }: Given<'a>) -> (String, Vec<Cell<'a>>) {
    let mut constants = Vec::new();
    let selected = |column: usize| {
        if cells.len() < MANY_ROWS * width
            || cells[column..].iter().step_by(width).any(|cell| *cell != cells[column])
        {
            return format!("column{}", column + 1);
        }
        constants.push(cells[column]);
        format!("?{}", constants.len() + 1)
    };
    ((0..width).map(selected).collect::<Vec<_>>().join(", "), constants)
}

static MODULE: ffi::sqlite3_module = ffi::sqlite3_module {
    xConnect: Some(connect),
    xBestIndex: Some(best_index),
    xDisconnect: Some(release),
    xOpen: Some(open),
    xClose: Some(close),
    xFilter: Some(start),
    xNext: Some(next),
    xEof: Some(is_at_end),
    xColumn: Some(column),
    // SAFETY: all the other fields are numbers and optional functions.
    ..unsafe { std::mem::zeroed() }
};

#[repr(C)]
struct Cursor {
    base: ffi::sqlite3_vtab_cursor,
    /// The current row and those after it. Borrowed for as long as the statement runs.
    rest: Given<'static>,
}

unsafe extern "C" fn connect(
    connection: *mut ffi::sqlite3,
    width: *mut c_void,
    _: c_int,
    _: *const *const c_char,
    table: *mut *mut ffi::sqlite3_vtab,
    _: *mut *mut c_char,
) -> c_int {
    let columns: String = (1..=width.addr()).map(|number| format!("column{number}, ")).collect();
    let definition = format!("CREATE TABLE given ({columns}given HIDDEN)\0");
    // SAFETY: SQLite passes an open connection and a place for the table, which is valid as zeros.
    unsafe {
        let code = ffi::sqlite3_declare_vtab(connection, definition.as_ptr().cast());
        if code == ffi::SQLITE_OK {
            *table = Box::into_raw(Box::new(std::mem::zeroed()));
        }
        code
    }
}

unsafe extern "C" fn release(table: *mut ffi::sqlite3_vtab) -> c_int {
    // SAFETY: it came from `connect`.
    drop(unsafe { Box::from_raw(table) });
    ffi::SQLITE_OK
}

/// The only plan is to hand the parameter to `start`. It is the one constraint that needs no other table.
unsafe extern "C" fn best_index(_: *mut ffi::sqlite3_vtab, plan: *mut ffi::sqlite3_index_info) -> c_int {
    // SAFETY: SQLite passes a plan with `nConstraint` constraints and as many usages.
    unsafe {
        let column_of = |at: &usize| (*(*plan).aConstraint.add(*at)).iColumn;
        let Some(hidden) = (0..(*plan).nConstraint as usize).max_by_key(column_of) else {
            return ffi::SQLITE_CONSTRAINT;
        };
        *(*plan).aConstraintUsage.add(hidden) = ffi::sqlite3_index_constraint_usage { argvIndex: 1, omit: 1 };
        ((*plan).estimatedCost, (*plan).estimatedRows) = (10.0, 10);
    }
    ffi::SQLITE_OK
}

unsafe extern "C" fn open(
    table: *mut ffi::sqlite3_vtab,
    cursor: *mut *mut ffi::sqlite3_vtab_cursor,
) -> c_int {
    let new = Cursor { base: ffi::sqlite3_vtab_cursor { pVtab: table }, rest: Given::new(&[], 0) };
    // SAFETY: SQLite passes a place for the cursor, whose first field is the part that it knows.
    unsafe { *cursor = Box::into_raw(Box::new(new)).cast() };
    ffi::SQLITE_OK
}

unsafe extern "C" fn close(cursor: *mut ffi::sqlite3_vtab_cursor) -> c_int {
    // SAFETY: it came from `open`.
    drop(unsafe { Box::from_raw(cursor.cast::<Cursor>()) });
    ffi::SQLITE_OK
}

unsafe extern "C" fn start(
    cursor: *mut ffi::sqlite3_vtab_cursor,
    _: c_int,
    _: *const c_char,
    _: c_int,
    arguments: *mut *mut ffi::sqlite3_value,
) -> c_int {
    // SAFETY: `best_index` asked for one argument, and a pointer of this type is a live `Given`.
    unsafe {
        let Some(given) = ffi::sqlite3_value_pointer(*arguments, POINTER_TYPE).cast::<Given>().as_ref()
        else {
            return ffi::SQLITE_MISUSE;
        };
        (*cursor.cast::<Cursor>()).rest = *given;
    }
    ffi::SQLITE_OK
}

unsafe extern "C" fn next(cursor: *mut ffi::sqlite3_vtab_cursor) -> c_int {
    // SAFETY: it came from `open`.
    let rest = unsafe { &mut (*cursor.cast::<Cursor>()).rest };
    rest.cells = &rest.cells[rest.width..];
    ffi::SQLITE_OK
}

unsafe extern "C" fn is_at_end(cursor: *mut ffi::sqlite3_vtab_cursor) -> c_int {
    // SAFETY: it came from `open`.
    unsafe { (&*cursor.cast::<Cursor>()).rest.cells.is_empty().into() }
}

unsafe extern "C" fn column(
    cursor: *mut ffi::sqlite3_vtab_cursor,
    result: *mut ffi::sqlite3_context,
    position: c_int,
) -> c_int {
    // SAFETY: the cursor came from `open`, and the cells outlive the statement's run.
    unsafe {
        match (&*cursor.cast::<Cursor>()).rest.cells.get(position as usize) {
            None | Some(Cell::Null) => {}
            Some(&Cell::Int(number)) => ffi::sqlite3_result_int64(result, number),
            Some(&Cell::Real(number)) => ffi::sqlite3_result_double(result, number),
            Some(Cell::Text(text)) => ffi::sqlite3_result_text(
                result,
                text.as_ptr().cast(),
                text.len() as c_int,
                ffi::SQLITE_STATIC(),
            ),
            Some(Cell::Blob(bytes)) => ffi::sqlite3_result_blob(
                result,
                bytes.as_ptr().cast(),
                bytes.len() as c_int,
                ffi::SQLITE_STATIC(),
            ),
        }
    }
    ffi::SQLITE_OK
}
