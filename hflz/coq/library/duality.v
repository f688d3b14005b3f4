(* [apart t f g] says that [f] and [g] never both hold, on arguments that are apart. A system and its dual are apart. *)
Fixpoint apart (t : shape) : predicate t -> predicate t -> Prop :=
  match t with
  | on_nothing => fun f g => f -> g -> False
  | on_data _ r => fun f g => forall x, apart r (f x) (g x)
  | on_predicate a r => fun f g => forall x y, apart a x y -> apart r (f x) (g y)
  end.
Fixpoint opposite (t : shape) : predicate t -> predicate t :=
  match t with
  | on_nothing => not
  | on_data _ r => fun f x => opposite r (f x)
  | on_predicate a r => fun f x => intersection r (fun y => apart a y x) (fun y => opposite r (f y))
  end.
Lemma apart_sym t : forall f g, apart t f g -> apart t g f.
Proof. induction t; cbn; auto. Qed.
Lemma apart_intersection t A (P : A -> Prop) i : P i -> forall g f, apart t g (f i) -> apart t g (intersection t P f).
Proof.
  intros Pi. induction t; intros g f H; [exact (fun a b => H a (b i Pi)) | intros x; apply IHt, H |].
  intros x y E. apply IHt2, H, E.
Qed.
Lemma apart_union t A (P : A -> Prop) : forall g f, (forall i, P i -> apart t (f i) g) -> apart t (union t P f) g.
Proof.
  induction t; intros g f H; [intros (i & Pi & a); exact (H i Pi a) | intros x; apply IHt; intros i Pi; apply H, Pi |].
  intros x y E. apply IHt2. intros i Pi. apply H; assumption.
Qed.
Lemma apart_opposite t : forall f, apart t f (opposite t f).
Proof.
  induction t; intros f; [exact (fun a b => b a) | intros x; apply IHt |].
  intros x y E. apply (apart_intersection _ _ (fun z => apart _ z y) x E), IHt2.
Qed.
Lemma apart_order t :
  (forall f g, apart t f g -> below t g (opposite t f)) /\ (forall f g h, below t f g -> apart t g h -> apart t f h).
Proof.
  induction t as [| D r [O B] | a [Oa Ba] r [O B]]; split; try (cbn; unfold not; auto; fail).
  - intros f g H x y <-. apply O, H.
  - intros f g h H1 H2 x. exact (B _ _ _ (H1 x x eq_refl) (H2 x)).
  - intros f g H x y E. apply into_intersection. intros z Z. apply O, H, apart_sym, (Ba _ _ _ E), apart_sym, Z.
  - intros f g h H1 H2 x y E.
    exact (B _ _ _ (H1 _ _ (Oa _ _ (apart_sym _ _ _ E))) (H2 _ _ (apart_sym _ _ _ (apart_opposite a y)))).
Qed.

Section Duality.
  Context {name : Set} (shape_of : name -> shape) (level : name -> nat) (is_nu : nat -> bool).
  Definition all_apart (X Y : valuation shape_of) := forall n, apart _ (X n) (Y n).
  Lemma nu_apart_mu F G : (forall X Y, all_apart X Y -> all_apart (F X) (G Y)) -> all_apart (nu _ F) (mu _ G).
  Proof.
    intros H n. apply apart_union. intros X HX. pose proof (fun m => apart_opposite _ (X m)) as N.
    apply apart_intersection with (i := fun m => opposite _ (X m)); [| exact (N n)].
    intros m. apply apart_order. exact (proj2 (apart_order _) _ _ _ (HX m) (H _ _ N m)).
  Qed.
  Context (dual body : valuation shape_of -> valuation shape_of).
  Context (bodies : forall X Y, all_apart X Y -> all_apart (dual X) (body Y)).
  Lemma meanings_apart levels :
    all_apart (meaning shape_of level (fun k => negb (is_nu k)) dual levels) (meaning shape_of level is_nu body levels).
  Proof.
    unfold meaning. set (nothing n := union _ _ _).
    assert (H : all_apart nothing nothing) by (intros n; apply apart_union; intros _ []).
    revert H. generalize nothing at 1 3. generalize nothing. clear nothing.
    induction levels as [| k IH]; intros Y X H; [exact (bodies _ _ H) |]. cbn [solution].
    destruct (is_nu k); intros n; [apply apart_sym |]; revert n; apply nu_apart_mu; intros U V UV n;
      [apply apart_sym |]; apply IH; intros m; destruct (Nat.eqb (level m) k); auto using apart_sym.
  Qed.
End Duality.
