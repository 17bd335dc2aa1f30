// The API message fields that the console reads, in protobuf's JSON mapping: 64-bit integers are
// strings, and images are base64 PNG.

export type Role = "ROLE_RECOGNISE" | "ROLE_ENROL" | "ROLE_ADMIN";
export type Verdict = "VERDICT_MATCH" | "VERDICT_UNKNOWN" | "VERDICT_NOT_A_FACE";
export type Metadata = Record<string, string>;
export type Box = { x: number; y: number; width: number; height: number };
export type Advice = { message: string };
export type Candidate = { subject: string; score: number; faceId: string };

export interface IdentifiedFace {
  box: Box;
  verdict: Verdict;
  subject?: string;
  score?: number;
  candidates: Candidate[];
  ambiguousSubjects: string[];
  learnedAs?: string;
}

export interface Gallery {
  name: string;
  weightsOnly: boolean;
  subjectCount: number;
  faceCount: number;
  retention: { eventSeconds: string; learnedSeconds: string; keepEventCrops: boolean };
}

export interface Subject {
  subject: string;
  faceCount: number;
  firstFaceId: string;
  metadata: Metadata;
  learned: boolean;
  createTime: string;
  expireTime?: string;
}

export type Face = { faceId: string; source?: string; box?: Box };

export interface CameraEvent {
  eventId: string;
  camera: string;
  startTime: number;
  endTime: number;
  ended: boolean;
  verdict: Verdict;
  subject?: string;
  score?: number;
  namedManually: boolean;
  hasCrop: boolean;
  dismissed: boolean;
}

export interface Camera {
  camera: string;
  connected: boolean;
  lastFrameTime: number;
  framesPerSecond: number;
  error: string;
  lastEvent?: CameraEvent;
}

/** A learned subject's face, or an event. */
export type ClusteredFace = {
  faceId?: string;
  subject?: string;
  eventId?: string;
  source?: string;
};
export type FaceGroup = { faces: ClusteredFace[]; subject?: string };

export type EstimateResult = { namedCount: number; misnamedCount: number };

export interface Estimate {
  probeCount: number;
  active?: EstimateResult;
  proposed?: EstimateResult;
  isWorse: boolean;
}

export interface ModelInfo {
  modelId: string;
  title: string;
  method: string;
  takesPhotos: boolean;
  dimensions: number;
  active: boolean;
  createTime: string;
}

export function hasNetwork({ method }: ModelInfo): boolean {
  return method === "network";
}

export interface Status {
  version: string;
  model: ModelInfo;
  revision: string;
  role: Role;
  key: KeyInfo;
  activation?: { facesDone: number; faceCount: number };
}

export interface KeyInfo {
  keyId: string;
  name: string;
  role: Role;
  allGalleries: boolean;
  galleries: string[];
  callsPerSecond: number;
  createTime: string;
}

export interface Explanation {
  face: IdentifiedFace;
  thresholdScore: number;
  thresholdBreakdown?: {
    falseMatchRate: number;
    subjectCount: number;
    baseScore: number;
    correctedScore: number;
    penalizedScore: number;
  };
  samples: { strangers: number[]; members: number[] };
  crop: string;
  nearestCrop: string;
  agreement: string;
  inFaceSpace: string;
  steps: {
    components: number;
    reconstruction: string;
    residual: string;
    meanSquaredError: number;
  }[];
}

export type Duplicate = { subject: string; faceId: string; other: Candidate };
export type DoubtfulFace = {
  subject: string;
  faceId: string;
  unlikeOwn: boolean;
  looksLike?: Candidate;
};
export type Space = { name: string; mean: string; eigenfaces: string[]; varianceShares: number[] };
export type MethodActivity = { name: string; calls: string; errors: string; callsWithin: string[] };

export interface Activity {
  uptimeSeconds: number;
  bucketSeconds: number[];
  methods: MethodActivity[];
  matches: string;
  unknowns: string;
  notFaces: string;
}

type Paged = { nextPageToken: string };

/** The response type of each RPC. */
export interface Responses {
  Enroll: { subject: string; duplicate: boolean; warnings: Advice[] };
  Identify: { faces: IdentifiedFace[] };
  TrackFrame: { faces: IdentifiedFace[]; error?: { reason: string; message: string } };
  FaceScore: { faces: { reasons: Advice[] }[] };
  Explain: Explanation;
  Preview: { picture: string; width: number; height: number };
  CreateGallery: unknown;
  ListGalleries: Paged & { galleries: Gallery[] };
  UpdateGallery: unknown;
  DeleteGallery: unknown;
  GetSubject: Subject;
  ListSubjects: Paged & { subjects: Subject[] };
  UpdateSubject: unknown;
  MergeSubjects: unknown;
  DeleteSubject: unknown;
  ListFaces: Paged & { faces: Face[] };
  GetFace: Face & { crop?: string; createTime: string };
  MoveFaces: unknown;
  DeleteFace: unknown;
  ReviewGallery: Paged & {
    duplicates: Duplicate[];
    doubtfulFaces: DoubtfulFace[];
    facesChecked: number;
  };
  Cluster: { groups: FaceGroup[]; groupCount: number };
  ListEvents: Paged & { events: CameraEvent[] };
  GetEvent: { crop?: string };
  WatchEvents: { events: CameraEvent[]; cursor: string; generation: string };
  NameEvents: unknown;
  DismissEvents: unknown;
  ListLastSeen: { events: CameraEvent[] };
  ListCameras: { cameras: Camera[] };
  DeleteCamera: unknown;
  GetStatus: Status;
  GetActivity: Activity;
  DescribeModel: {
    model: ModelInfo;
    trainingImages: number;
    trainingPeople: number;
    spaces: Space[];
  };
  ListModels: { models: ModelInfo[] };
  EstimateModel: Estimate;
  ActivateModel: unknown;
  DeleteModel: unknown;
  CreateKey: { key: string };
  ListKeys: { keys: KeyInfo[] };
  RevokeKey: unknown;
}
