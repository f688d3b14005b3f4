(* Tuples of [width] integers in lexicographic order, where all negative numbers count as equal. *)
Inductive tuple : Set := zeros | digit (z : Z) (rest : tuple).
Definition first_digit a := match a with zeros => 0 | digit z _ => z end.
Definition other_digits a := match a with zeros => zeros | digit _ rest => rest end.
Fixpoint descends (width : nat) (strictly : bool) (old new : tuple) : Prop :=
  match width with
  | O => if strictly then False else True
  | S w => (0 <= first_digit old /\ first_digit new < first_digit old)
           \/ ((first_digit new <= first_digit old \/ first_digit new < 0)
               /\ descends w strictly (other_digits old) (other_digits new))
  end.
Lemma descends_refl w : forall a, descends w false a a.
Proof. induction w; intros a; [exact I | right; split; [left; apply Z.le_refl | apply IHw]]. Qed.
Lemma descends_trans w s : forall a b c, descends w false a b -> descends w s b c -> descends w s a c.
Proof.
  induction w; intros a b c; [auto |]. intros [? | [? H1]] [? | [? H2]]; try (left; lia).
  right. split; [lia | exact (IHw _ _ _ H1 H2)].
Qed.
Lemma descends_ends w : well_founded (fun new old => descends w true old new).
Proof.
  induction w; intros a; [constructor; intros b [] |].
  enough (H : forall z r b, Z.max (first_digit b) (-1) <= z -> other_digits b = r ->
    Acc (fun new old => descends (S w) true old new) b) by exact (H _ _ a (Z.le_refl _) eq_refl).
  intros z. induction (Z.lt_wf (-1) z) as [z _ lower]. intros r. induction (IHw r) as [r _ later].
  intros b B <-. constructor. intros c [? | [? H]].
  - apply (lower (z - 1)) with (r := other_digits c); [lia | lia | reflexivity].
  - apply (later _ H); [lia | reflexivity].
Qed.

(* Coinduction with a measure. Each [claim] implies its body, where the calls are claims again. The measure of a level
   of mu falls at each call of that level, and rises at no call that stays within it. *)
Section Progress.
  Context {name : Set} (shape_of : name -> shape) (level : name -> nat) (is_nu : nat -> bool).
  Context (body : valuation shape_of -> valuation shape_of) (body_monotone : monotone _ body).
  Notation "X <== Y" := (all_below shape_of X Y) (at level 70).
  Notation counters := (nat -> Z).
  Context (claim : counters -> valuation shape_of) (claim_monotone : forall g, claim g <== claim g).
  Context (width : nat -> nat) (measure : name -> counters -> nat -> tuple).
  Fixpoint allowed (levels : nat) n g m h : Prop :=
    match levels with
    | O => True
    | S k => if (is_nu k || Nat.ltb k (level n) || Nat.ltb k (level m))%bool then allowed k n g m h
             else descends (width k) (Nat.eqb (level m) k) (measure n g k) (measure m h k) /\ allowed k n g m h
    end.
  Context (levels : nat) (bounded : forall n, Nat.leb levels (level n) = false).
  Context (step : forall g n, below _ (claim g n) (body (fun m => union _ (allowed levels n g m) (fun h => claim h m)) n)).

  Lemma allowed_at n g m h k top : allowed top n g m h -> (k < top)%nat -> is_nu k = false ->
    (level n <= k)%nat -> (level m <= k)%nat -> descends (width k) (Nat.eqb (level m) k) (measure n g k) (measure m h k).
  Proof.
    intros H L K N M. induction L; cbn [allowed] in H.
    - rewrite K, (proj2 (Nat.ltb_ge _ _) N), (proj2 (Nat.ltb_ge _ _) M) in H. apply H.
    - apply IHL. destruct (_ || _)%bool; apply H.
  Qed.
  Lemma progress_within k : (k <= levels)%nat -> forall (outer : valuation shape_of) (A : name -> counters -> Prop),
    (forall n g m h, A n g -> allowed levels n g m h ->
       ((level m < k)%nat -> A m h) /\ ((k <= level m)%nat -> below _ (claim h m) (outer m))) ->
    forall n g, A n g -> below _ (claim g n) (solution shape_of level is_nu body k outer n).
  Proof.
    induction k; intros K outer A closed.
    { intros n g H. apply (below_trans _ _ _ _ (step g n)), body_monotone. intros m. apply from_union. intros h E.
      apply (closed n g m h H E), Nat.le_0_l. }
    assert (inner : forall (X : valuation shape_of) (B : name -> counters -> Prop),
      (forall n g m h, B n g -> allowed levels n g m h ->
         A n g /\ ((level m < k)%nat -> B m h) /\ (level m = k -> below _ (claim h m) (X m))) ->
      forall n g, B n g -> below _ (claim g n)
        (solution shape_of level is_nu body k (fun n => if Nat.eqb (level n) k then X n else outer n) n)).
    { intros X B H. apply (IHk (Nat.lt_le_incl _ _ K)). intros n g m h HB E. destruct (H n g m h HB E) as (HA & ? & ?).
      split; [assumption |]. destruct (Nat.eqb_spec (level m) k); [auto |]. intros. apply (closed n g m h HA E). lia. }
    assert (stays : forall n g m h, A n g -> allowed levels n g m h -> (level m <= k)%nat -> A m h).
    { intros n g m h HA E L. apply (closed n g m h HA E), le_n_S, L. }
    cbn [solution]. destruct (is_nu k) eqn:kind.
    - pose (X n := union _ (A n) (fun g => claim g n)).
      assert (up : forall n g, A n g -> below _ (claim g n) (X n)).
      { intros n g H. apply into_union with (i := g); [exact H | apply claim_monotone]. }
      intros n g H. apply into_union with (i := X); [| exact (up n g H)]. intros m. apply from_union, (inner X A).
      intros n' g' m' h HA E. pose proof (stays _ _ _ _ HA E) as next.
      split; [exact HA | split; intros L; [| apply up]; apply next; [apply Nat.lt_le_incl, L | rewrite L; constructor]].
    - intros n g H. apply into_intersection. intros X HX.
      assert (low : forall a n g, A n g -> (level n <= k)%nat -> measure n g k = a -> below _ (claim g n) (X n)).
      { clear n g H. intros a. induction (descends_ends (width k) a) as [a _ earlier]. intros n g H L <-.
        refine (below_trans _ _ _ _ _ (HX n)).
        apply (inner X (fun m h => A m h /\ (level m <= k)%nat /\ descends (width k) false (measure n g k) (measure m h k)));
          [| auto using descends_refl].
        intros m h m' h' (HA & N & D) E. pose proof (stays _ _ _ _ HA E) as next.
        pose proof (fun M => descends_trans _ _ _ _ _ D (allowed_at _ _ _ _ _ _ E K kind N M)) as falls.
        split; [exact HA | split; intros M].
        + rewrite (proj2 (Nat.eqb_neq _ _) (Nat.lt_neq _ _ M)) in falls. apply Nat.lt_le_incl in M. auto.
        + rewrite (proj2 (Nat.eqb_eq _ _) M) in falls. apply Nat.eq_le_incl in M. eauto. }
      refine (below_trans _ _ _ _ _ (HX n)). apply (inner X A); [| exact H].
      intros n' g' m h HA E. pose proof (stays _ _ _ _ HA E) as next.
      split; [exact HA | split; intros M; [apply Nat.lt_le_incl in M | apply Nat.eq_le_incl in M]; eauto].
  Qed.
  Lemma progress g : claim g <== meaning shape_of level is_nu body levels.
  Proof.
    intros n. apply (progress_within levels (le_n _) _ (fun _ _ => True)); [| exact I]. intros n' g' m h _ _.
    split; [auto |]. intros L. apply Nat.leb_le in L. rewrite bounded in L. discriminate.
  Qed.
End Progress.

(* Some number is above all the digits of a tuple. *)
Fixpoint exceeds (z : Z) (a : tuple) : Prop := match a with zeros => True | digit x r => x <= z /\ exceeds z r end.
Lemma some_exceeds a : exists z, exceeds z a.
Proof.
  enough (H : exists y, forall z, y <= z -> exceeds z a) by (destruct H as [y H]; exists y; apply H, Z.le_refl).
  induction a as [| x r [y H]]; [exists 0; constructor |].
  exists (Z.max x y). intros z L. split; [exact (Z.max_lub_l _ _ _ L) | exact (H z (Z.max_lub_r _ _ _ L))].
Qed.
