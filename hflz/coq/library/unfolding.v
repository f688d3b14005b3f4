(* A predicate on data alone is always monotone. *)
Fixpoint is_plain t := match t with on_nothing => true | on_data _ r => is_plain r | on_predicate _ _ => false end.
Lemma plain_monotone t : forall f, is_plain t = true -> below t f f.
Proof. induction t; intros f H; [exact (fun p => p) | intros x y <-; exact (IHt _ H) | discriminate]. Qed.

(* The meaning of each equation equals its body. *)
Section Unfolding.
  Context {name : Set} (shape_of : name -> shape) (level : name -> nat) (is_nu : nat -> bool).
  Notation "X <== Y" := (all_below shape_of X Y) (at level 70).
  Notation fixpoint kind := (if kind then nu shape_of else mu shape_of).
  Lemma fixpoint_compare (kind : bool) F G :
    (forall X Y, X <== Y -> F X <== G Y) -> fixpoint kind F <== fixpoint kind G.
  Proof.
    intros H. destruct kind.
    - apply from_nu. intros X HX. pose proof (fun n => below_raised _ (X n)) as up. apply (into_nu _ _ _ _ up).
      intros n. exact (raised_below _ _ _ (all_trans _ _ _ _ HX (H _ _ up) n)).
    - apply into_mu. intros X HX. pose proof (fun n => raised_below _ _ _ (HX n)) as down. apply (from_mu _ _ _ _ down).
      exact (all_trans _ _ _ _ (H _ _ down) (fun n => below_raised _ _)).
  Qed.
  Lemma fixpoint_fixed (kind : bool) F :
    monotone _ F -> fixpoint kind F <== F (fixpoint kind F) /\ F (fixpoint kind F) <== fixpoint kind F.
  Proof.
    intros M. pose proof (fixpoint_compare kind F F M) as self. destruct kind.
    - assert (H : nu _ F <== F (nu _ F)).
      { apply from_nu. intros X HX. apply (all_trans _ _ _ _ HX), M, (into_nu _ _ (F X)); auto. }
      split; [exact H | apply (into_nu _ _ (F (nu _ F))); auto].
    - assert (H : F (mu _ F) <== mu _ F).
      { apply into_mu. intros X HX. refine (all_trans _ _ _ _ _ HX). apply M, (from_mu _ _ (F X)); auto. }
      split; [apply (from_mu _ _ (F (mu _ F))); auto | exact H].
  Qed.

  Context (body : valuation shape_of -> valuation shape_of) (body_monotone : monotone _ body).
  Notation solution := (solution shape_of level is_nu body).
  Lemma next_level l k : Nat.leb k l = (Nat.eqb l k || Nat.leb (S k) l)%bool.
  Proof. revert l. induction k; intros [| l]; try reflexivity. apply IHk. Qed.
  Lemma solution_compare k : forall X Y : valuation shape_of,
    (forall n, Nat.leb k (level n) = true -> below _ (X n) (Y n)) -> solution k X <== solution k Y.
  Proof.
    induction k; intros X Y H; [apply body_monotone; intros n; apply H; reflexivity |].
    apply (fixpoint_compare (is_nu k)). intros U V UV. apply IHk. intros n. rewrite next_level.
    destruct (Nat.eqb (level n) k); auto.
  Qed.
  Definition same t f g := below t f g /\ below t g f.
  Lemma same_trans t f g h : same t f g -> same t g h -> same t f h.
  Proof. intros [? ?] [? ?]. split; eapply below_trans; eassumption. Qed.
  Lemma solution_fixed k : forall outer Z : valuation shape_of,
    (forall n, same _ (if Nat.leb k (level n) then outer n else solution k outer n) (Z n)) ->
    forall n, same _ (solution k outer n) (body Z n).
  Proof.
    induction k; intros outer Z H; [split; apply body_monotone; intros m; apply H |].
    pose (F (X : valuation shape_of) := solution k (fun n => if Nat.eqb (level n) k then X n else outer n)).
    assert (M : monotone _ F).
    { intros U V UV. apply solution_compare. intros n. rewrite next_level. specialize (H n).
      destruct (Nat.eqb (level n) k); [auto |]. cbn [orb]. intros L. rewrite L in H. destruct H.
      eapply below_trans; eassumption. }
    destruct (fixpoint_fixed (is_nu k) F M) as [out back]. intros n.
    apply (same_trans _ _ _ _ (conj (out n) (back n))), IHk. intros m. specialize (H m). rewrite next_level.
    destruct (Nat.eqb (level m) k) eqn:E.
    - rewrite (proj2 (Nat.leb_gt _ _)) in H; [exact H | apply Nat.eqb_eq in E; rewrite E; constructor].
    - destruct (Nat.leb (S k) (level m)); [exact H | exact (same_trans _ _ _ _ (conj (back m) (out m)) H)].
  Qed.

  Context (levels : nat) (bounded : forall n, Nat.leb levels (level n) = false).
  Notation meaning := (meaning shape_of level is_nu body levels).
  Lemma meaning_monotone : meaning <== meaning.
  Proof. apply solution_compare. intros n. rewrite bounded. discriminate. Qed.
  Lemma meaning_fixed n : same _ (meaning n) (body meaning n).
  Proof. apply solution_fixed. intros m. rewrite bounded. split; apply meaning_monotone. Qed.
End Unfolding.

(* Where all equations are greatest fixpoints, what implies its own body holds. *)
Lemma coinduction {name : Set} shape_of (level : name -> nat) is_nu body (P : valuation shape_of) :
  let M := meaning shape_of level is_nu body 1 in
  monotone _ body -> is_nu O = true -> (forall n, Nat.leb 1 (level n) = false) ->
  (forall J, all_below _ P J -> all_below _ M J -> forall n, below _ (P n) (body J n) \/ below _ (P n) (M n)) ->
  all_below _ P M.
Proof.
  intros M body_monotone kind bounded step.
  pose (part n (b : bool) := raised _ (if b then P n else M n)). pose (J n := union _ (fun _ => True) (part n)).
  assert (up : forall b n, below _ (part n b) (J n)).
  { intros b n. apply into_union with (i := b); [exact I | apply raised_monotone]. }
  assert (PJ : all_below _ P J) by (intros n; exact (below_trans _ _ _ _ (below_raised _ _) (up true n))).
  assert (MJ : all_below _ M J) by (intros n; exact (below_trans _ _ _ _ (below_raised _ _) (up false n))).
  assert (MB : all_below _ M (body J)).
  { refine (all_trans _ _ _ _ _ (body_monotone _ _ MJ)). intros n. apply meaning_fixed; assumption. }
  assert (JB : all_below _ J (body J)).
  { intros n. apply from_union. intros [|] _; apply raised_below; [| apply MB].
    destruct (step J PJ MJ n) as [H | H]; [exact H | exact (below_trans _ _ _ _ H (MB n))]. }
  unfold M, meaning. cbn [solution]. rewrite kind. apply (into_nu _ _ J _ PJ). intros n. apply from_union. intros b _.
  refine (below_trans _ _ _ _ (below_trans _ _ _ _ (up b n) (JB n)) (body_monotone _ _ _ n)).
  intros m. specialize (bounded m). destruct (level m); [apply from_union; intros c _; apply up | discriminate].
Qed.
