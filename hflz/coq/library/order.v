(* Facts about [below] and the fixpoints. *)
Lemma pointwise_right t (A : Type) (Q : (A -> Prop) -> Prop) (R : (A -> Prop) -> Prop) :
  (forall (p : Prop) (holds : A -> Prop), R (fun i => p -> holds i) -> p -> Q holds) ->
  (forall U V : A -> Prop, (forall i, U i -> V i) -> R U -> R V) ->
  forall g f, R (fun i => below t g (f i)) -> below t g (pointwise t Q f).
Proof.
  intros base weaken. induction t; intros g f H; [exact (base _ _ H) | |];
    intros x y E; [apply IHt | apply IHt2]; revert H; apply weaken; intros i H; exact (H x y E).
Qed.
Lemma pointwise_left t (A : Type) (Q : (A -> Prop) -> Prop) (R : (A -> Prop) -> Prop) :
  (forall (p : Prop) (holds : A -> Prop), R (fun i => holds i -> p) -> Q holds -> p) ->
  (forall U V : A -> Prop, (forall i, U i -> V i) -> R U -> R V) ->
  forall g f, R (fun i => below t (f i) g) -> below t (pointwise t Q f) g.
Proof.
  intros base weaken. induction t; intros g f H; [exact (base _ _ H) | |];
    intros x y E; [apply IHt | apply IHt2]; revert H; apply weaken; intros i H; exact (H x y E).
Qed.
Lemma into_union t A (P : A -> Prop) g f i : P i -> below t g (f i) -> below t g (union t P f).
Proof.
  intros. apply (pointwise_right t A _ (fun U => P i /\ U i)); [| |auto].
  - intros p holds [? ?] ?. exists i. auto.
  - intros U V ? [? ?]. auto.
Qed.
Lemma from_union t A (P : A -> Prop) g f : (forall i, P i -> below t (f i) g) -> below t (union t P f) g.
Proof. apply (pointwise_left t A _ (fun U => forall i, P i -> U i)); [intros p holds ? [i [? ?]]; eauto | auto]. Qed.
Lemma into_intersection t A (P : A -> Prop) g f :
  (forall i, P i -> below t g (f i)) -> below t g (intersection t P f).
Proof. apply (pointwise_right t A _ (fun U => forall i, P i -> U i)); auto. Qed.
Lemma from_intersection t A (P : A -> Prop) g f i : P i -> below t (f i) g -> below t (intersection t P f) g.
Proof.
  intros. apply (pointwise_left t A _ (fun U => P i /\ U i)); [| |auto].
  - intros p holds [? ?] ?. auto.
  - intros U V ? [? ?]. auto.
Qed.

(* The least monotone predicate above a given one. *)
Fixpoint raised (t : shape) : predicate t -> predicate t :=
  match t with
  | on_nothing => fun f => f
  | on_data _ r => fun f x => raised r (f x)
  | on_predicate a r => fun f x => union r (fun y => below a y x) (fun y => raised r (f y))
  end.
Lemma below_raised t : forall f, below t f (raised t f).
Proof.
  induction t; intros f; [exact (fun p => p) | intros x y <-; apply IHt |].
  intros x y E. apply (into_union _ _ _ _ _ x E), IHt2.
Qed.
Lemma below_order t :
  (forall f g, below t f g -> below t (raised t f) g) /\ (forall f g h, below t f g -> below t g h -> below t f h).
Proof.
  induction t as [| D r [R T] | a [Ra Ta] r [R T]]; split; try (cbn; auto; fail).
  - intros f g h H1 H2 x y E. exact (T _ _ _ (H1 x x eq_refl) (H2 x y E)).
  - intros f g H x y E. apply from_union. intros z Z. apply R, H, (Ta _ _ _ Z E).
  - intros f g h H1 H2 x y E. exact (T _ _ _ (H1 _ _ (below_raised a x)) (H2 _ _ (Ra _ _ E))).
Qed.
Definition raised_below t := proj1 (below_order t).
Definition below_trans t := proj2 (below_order t).
Definition raised_monotone t f := raised_below t _ _ (below_raised t f).

Section Fixpoints.
  Context {name : Set} (shape_of : name -> shape).
  Notation valuation := (valuation shape_of).
  Notation "X <== Y" := (all_below shape_of X Y) (at level 70).
  Definition monotone (F : valuation -> valuation) := forall X Y, X <== Y -> F X <== F Y.
  Lemma all_trans X Y Z : X <== Y -> Y <== Z -> X <== Z.
  Proof. intros H1 H2 n. exact (below_trans _ _ _ _ (H1 n) (H2 n)). Qed.
  Lemma into_nu F X Y : Y <== X -> X <== F X -> Y <== nu shape_of F.
  Proof. intros H1 H2 n. apply into_union with (i := X); [exact H2 | exact (H1 n)]. Qed.
  Lemma from_nu F Y : (forall X, X <== F X -> X <== Y) -> nu shape_of F <== Y.
  Proof. intros H n. apply from_union. intros X HX. exact (H X HX n). Qed.
  Lemma into_mu F Y : (forall X, F X <== X -> Y <== X) -> Y <== mu shape_of F.
  Proof. intros H n. apply into_intersection. intros X HX. exact (H X HX n). Qed.
  Lemma from_mu F X Y : X <== Y -> F X <== X -> mu shape_of F <== Y.
  Proof. intros H1 H2 n. apply from_intersection with (i := X); [exact H2 | exact (H1 n)]. Qed.
End Fixpoints.
