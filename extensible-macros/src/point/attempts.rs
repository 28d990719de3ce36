//! The loop of a call: extensions and the body in turn, until the result is final.
//!
//! If it can, a point runs both phases from a single call site, since each one adds compile time. It cannot if its
//! result is hidden, or if the body consumes an argument: rustc must then see that the argument is not used again.

use proc_macro2::TokenStream;

use super::body::ours;
use super::frame;
use super::local::{Local, Moment};
use super::model::Point;

/// `body` is an expression that runs the body inside its wrappers.
pub fn expand(point: &Point, locals: &[Local], body: &TokenStream) -> TokenStream {
    let (private, before, after) = (&point.private, before_body(point, locals), after_body(point, locals));
    ours! {
        let mut __newest = #private::Newest::NONE;
        'call: loop {
            { #before }
            let __result = { #body };
            #after
        }
    }
}

/// Statements that run extensions, and fall through only when the body is due.
fn before_body(point: &Point, locals: &[Local]) -> TokenStream {
    let (private, constant) = (&point.private, point.constant());
    let (run, otherwise) = match point.is_async() {
        true => (advance(point), wait(point)),
        false => (ours!(#constant.run(&mut __run, &mut __frame, __newest)), ours!(#private::Newest::NONE)),
    };
    let (pass, run) = if point.views.is_empty() {
        let frame = frame::at(Moment::Before, point, locals);
        (ours!(let mut __frame = #frame;), run)
    } else {
        let run = ours!({
            let __so_far = #run;
            if __run.needs_frame() {
                __newest = #private::Newest::so_far(__so_far);
                continue 'call;
            }
            __so_far
        });
        (frame::with_views(point, locals), run)
    };
    let result = if point.shows_result() {
        ours!(__final)
    } else {
        ours!(#private::Veil::unveil(__final, ::core::option::Option::None))
    };
    let finish = finish(&run, &result);
    ours! {
        #pass
        #finish
        if !__run.is_body_due() {
            __newest = #otherwise;
            continue 'call;
        }
    }
}

/// Statements that take `__result`, and end the call or set `__newest` for the next round.
fn after_body(point: &Point, locals: &[Local]) -> TokenStream {
    let (private, constant, frame) = (&point.private, point.constant(), frame::at(Moment::After, point, locals));
    let newest = ours!(#private::Newest::of(__result));
    let run = match (point.shows_result(), point.is_async()) {
        (false, _) => ours!(#constant.end_hidden(&mut __run, &mut #frame, __result)),
        _ if point.loops() => return ours!(__newest = #newest;),
        (true, false) => ours!(#constant.run(&mut __run, &mut #frame, #newest)),
        (true, true) => {
            let (finish, wait) = (finish(&advance(point), &ours!(__final)), wait(point));
            return ours! {
                let mut __frame = #frame;
                let mut __newest = #newest;
                loop { #finish __newest = #wait; }
            };
        }
    };
    let finish = finish(&run, &ours!(__final));
    match point.loops() {
        true => ours!(#finish #private::cold_path(); __newest = #private::Newest::NONE;),
        false => ours!(#finish #private::ruled_out()),
    }
}

fn finish(run: &TokenStream, result: &TokenStream) -> TokenStream {
    ours!(if let ::core::option::Option::Some(__final) = #run { break 'call #result; })
}

fn advance(point: &Point) -> TokenStream {
    let constant = point.constant();
    ours!(#constant.advance(&mut __run, &mut __frame, __newest, &mut __parked))
}

fn wait(point: &Point) -> TokenStream {
    let constant = point.constant();
    ours!(#constant.wait(&mut __run, &mut __frame, &mut __parked).await)
}
