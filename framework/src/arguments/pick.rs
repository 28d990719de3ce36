//! Picking one argument out of an opened frame, by the index that its name has.

/// A frame has at most this many places. An index from here on stands for a former name of the place this far below.
pub const PLACES: usize = 32;

pub trait Pick<const INDEX: usize> {
    type Picked;
    fn pick(&mut self) -> Self::Picked;
}

impl<First, Rest> Pick<0> for (Option<First>, Rest) {
    type Picked = First;

    fn pick(&mut self) -> First {
        self.0.take().expect("the checks refuse a repeated parameter")
    }
}

pub struct Index<const INDEX: usize>;

/// Gives an index a type whose method `pick` is deprecated if the index is that of a former name.
pub trait Named {
    type Place;
    const PLACE: Self::Place;
}

pub struct PresentName<const INDEX: usize>;
pub struct FormerName<const INDEX: usize>;

impl<const INDEX: usize> PresentName<INDEX> {
    pub fn pick<Opened: Pick<INDEX>>(self, opened: &mut Opened) -> Opened::Picked {
        opened.pick()
    }
}

impl<const INDEX: usize> FormerName<INDEX> {
    #[deprecated(note = "the point has renamed this argument; use the name that its signature has now")]
    pub fn pick<Opened: Pick<INDEX>>(self, opened: &mut Opened) -> Opened::Picked {
        opened.pick()
    }
}

macro_rules! places {
    ($first:literal $($index:literal)*) => {
        places!(@name $first);
        $(
            places!(@name $index);

            impl<First, Rest: Pick<{ $index - 1 }>> Pick<$index> for (First, Rest) {
                type Picked = Rest::Picked;

                fn pick(&mut self) -> Self::Picked {
                    self.1.pick()
                }
            }
        )*
    };
    (@name $index:literal) => {
        impl Named for Index<$index> {
            type Place = PresentName<$index>;
            const PLACE: Self::Place = PresentName;
        }

        impl Named for Index<{ $index + PLACES }> {
            type Place = FormerName<$index>;
            const PLACE: Self::Place = FormerName;
        }
    };
}

places!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
